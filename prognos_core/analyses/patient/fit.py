"""Freeze a model, so that another cohort can test it and a clinician can use it."""

from dataclasses import replace
from typing import Any

from sklearn.base import clone

from prognos_core.analyses.base import versions
from prognos_core.analyses.borrowing.lenders import BorrowSettings, borrow
from prognos_core.analyses.cohort.description import population
from prognos_core.analyses.network.panel import marker_columns, named_markers
from prognos_core.analyses.parts.gene_evidence import gene_evidence, marker_values
from prognos_core.analyses.parts.gene_evidence_telling import statement
from prognos_core.analyses.parts.modelling import build_models, model_for, model_names
from prognos_core.analyses.parts.performance import measure, stages_of
from prognos_core.analyses.patient.fit_genes import by_size, genes_and_risks, selection
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.subtypes.ntp import FEWEST_TO_SCALE
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.data.signature import Signature
from prognos_core.frozen.file import model_bytes
from prognos_core.frozen.freezing import freeze_risk, freeze_signature
from prognos_core.frozen.origin import is_id
from prognos_core.methods.base import RiskModel
from prognos_core.methods.catalogue import FREEZABLE, PANEL
from prognos_core.methods.lasso import LassoModel
from prognos_core.methods.netrank.marker_panel import FinalPanel
from prognos_core.methods.templates.nearest import Distance
from prognos_core.readers.genes.signature import read_signature
from prognos_core.readers.genes.symbols import to_symbols
from prognos_core.runtime.progress import foresee, report
from prognos_core.runtime.settings import setting
from prognos_core.validation import loop
from prognos_core.validation.scoring import Scores

# On the card, so that it reaches a patient's sheet and the calculator along with the figures.
GIVEN_LIST = "These figures hold only if the list of genes or markers was chosen on other patients."


def _freezable(cohort: Cohort) -> list[str]:
    suits_panel = cohort.outcome is not None and cohort.outcome.demands <= FinalPanel.supports
    return [*model_names(cohort), PANEL] if suits_panel else model_names(cohort)


class FitSettings(BorrowSettings):
    model: str = setting(
        "consensus",
        "Model",
        f"One of {', '.join(FREEZABLE)}. For a short equation and a calculator, choose lasso. With a signature, ntp "
        "gives that signature's classes and not a risk.",
        main=True,
        options=_freezable,
        labels={name: method.title for name, method in FREEZABLE.items()},
    )
    candidates: tuple[str, ...] = setting(
        (),
        "Your genes or markers",
        "For lasso, genes to use in place of its own choice. For panel, genes or staining scores.",
        options=marker_columns,
    )
    distance: Distance = setting("cosine", "Distance", "For ntp with a signature: cosine or Pearson distance.")
    call_below: float = setting(
        0.05, "Call below p", "For ntp with a signature: the nominal p that a call needs.", low=0.002, high=1
    )
    disease: str = setting(
        "", "Disease", "For a patient's sheet, such as 'Early breast cancer'. Examples have their own."
    )
    predicts: str = setting(
        "", "Event", "For a patient's sheet, what is predicted, such as 'graft loss'. By default the outcome's name."
    )
    population: str = setting(
        "",
        "Training population",
        "For a patient's sheet, such as 'Women operated on in Oslo, 1995 to 2005'. By default the cohort's name.",
    )

    def chosen_models(self) -> tuple[str, ...]:
        return (self.model,)

    def signatures_on_trial(self) -> list[Signature]:
        """Freezing a signature for ntp says nothing of its worth. The file keeps its fingerprints for `external`."""
        return [] if self.model == "ntp" else super().signatures_on_trial()

    def idle(self) -> dict[str, str]:
        if self.model == "ntp" and self.signature is not None:
            unused = [name for name in BorrowSettings.options() if name not in ("seed", "signature")]
            return dict.fromkeys(
                [*unused, "candidates"], "a signature is frozen as it is, with nothing to fit or validate"
            )
        idle = super().idle() | dict.fromkeys(("distance", "call_below"), "it is for ntp with a signature")
        if self.model == PANEL:
            idle = {name: why for name, why in idle.items() if name not in ("signature", "as_published")}
            return idle | {"set": "a panel has no parameters"}
        return idle if self.model == "lasso" else idle | {"candidates": "it is for the models lasso and panel"}


def in_id_order(cohort: Cohort) -> Cohort:
    """Sums are then taken in one order, whatever the order of the file."""
    return cohort if cohort.samples.is_monotonic_increasing else cohort.take(loop.id_order(cohort.samples))


def _panel_models(cohort: Cohort, settings: FitSettings) -> tuple[Cohort, dict[str, RiskModel]]:
    """Staining scores become covariates of the cohort, but are no part of the clinical model."""
    markers = named_markers(cohort, settings.candidates, settings.signature)
    factors = tuple(name for name in cohort.covariates if name not in markers)
    genes = tuple(name for name in markers if name not in cohort.clinical)
    panel = FinalPanel(
        markers=tuple(markers), genes=genes, **(FREEZABLE[PANEL].published if settings.as_published else {})
    )
    models = {
        "clinical": model_for(cohort, settings, "clinical", clinical=factors),
        PANEL: model_for(cohort, settings, panel, clinical=(*markers, *factors)),
    }
    return replace(cohort, covariates=(*factors, *(name for name in markers if name not in genes))), models


def _models(cohort: Cohort, settings: FitSettings) -> dict[str, RiskModel]:
    models = build_models(cohort, settings, list(dict.fromkeys(["clinical", settings.model])))
    if given := settings.candidates:
        names = [
            name if name in cohort.genes else symbol for name, symbol in zip(given, to_symbols(given), strict=True)
        ]
        models[settings.model].set_params(genes=tuple(sorted({*names, *models[settings.model].get_params()["genes"]})))
    return models


def _evidence(cohort: Cohort, model: RiskModel, factors: tuple[str, ...], seed: int) -> Numbers | None:
    """Of the genes that the model could choose from. Those that it chose owe too much to the outcome to be tested."""
    beside = replace(cohort, covariates=factors)
    if isinstance(model, FinalPanel):
        return gene_evidence(beside, seed, marker_values(cohort.features()[list(model.markers)]))
    listed = isinstance(model, LassoModel) and model.has_list
    return gene_evidence(beside, seed, cohort.features()[model.encoder_.genes.names] if listed else None)


def _risk(cohort: Cohort, settings: FitSettings, **on_card: Any) -> Numbers:
    cohort, models = _panel_models(cohort, settings) if settings.model == PANEL else (cohort, _models(cohort, settings))
    name, target, features = settings.model, cohort.target(), cohort.features()
    if not models[name].calibrate:
        raise PrognosError("A frozen model needs its calibration. Leave out the parameter 'calibrate'.")
    borrowing = borrow(cohort, settings.borrow, models)
    judged = models if models["clinical"].clinical else {name: models[name]}
    foresee(*stages_of(settings))
    inspect = genes_and_risks if isinstance(models[name], LassoModel) else None
    scores = Scores(loop.validate(judged, features, target, settings.plan(), inspect=inspect))
    report("Fitting on all patients")
    fitted = {key: clone(model).fit(features, target) for key, model in models.items()}
    on_card["population"] = population(cohort, cohort.covariates)
    factors, added = tuple(models["clinical"].clinical), []
    evidence = _evidence(cohort, fitted[name], factors, settings.seed) if len(judged) > 1 else None
    if evidence is not None:
        gain = scores.difference("clinical").loc[name]
        added.append(statement(evidence, gain, target, "marker" if name == PANEL else "gene"))
    if getattr(fitted[name], "genes", ()) or getattr(fitted[name], "markers", ()):
        added.append(GIVEN_LIST)
    signatures = settings.gene_lists("signature")
    frozen = freeze_risk(cohort, name, fitted, scores, settings.plan(), added, borrowing.lenders, signatures, **on_card)
    numbers: Numbers = {"model": model_bytes(frozen), "performance": measure(cohort, scores, judged, settings)}
    numbers |= {"evidence": evidence, "borrowed": borrowing.numbers}
    if name == "lasso":
        numbers |= {
            "sizes": by_size(scores.held_out, name),
            "selection": selection(scores.held_out, name, frozen.genes),
        }
    return numbers


def _signature(cohort: Cohort, settings: FitSettings, signature: Signature, **on_card: Any) -> Numbers:
    if len(cohort) < FEWEST_TO_SCALE:
        raise PrognosError(f"A reference needs {FEWEST_TO_SCALE} samples of all classes; this has {len(cohort)}.")
    on_card["population"] = population(replace(cohort, outcome=None), cohort.covariates)
    frozen = freeze_signature(cohort, signature, settings.distance, settings.call_below, settings.seed, **on_card)
    coverage = signature.coverage(frozen.reference.genes.names)
    return {"model": model_bytes(frozen), "coverage": coverage, "notes": list(signature.notes)}


def compute(cohort: Cohort, settings: FitSettings) -> Numbers:
    """`model` is the model file, with a card that has no names yet."""
    if ids := [name for name in cohort.covariates if is_id(cohort.clinical[name])]:
        raise PrognosError(f"'{ids[0]}' differs for most patients, like an id. Leave it out of `covariates`.")
    if settings.model == "ntp" and settings.signature is not None:
        return _signature(in_id_order(cohort), settings, read_signature(settings.signature), versions=versions())
    return _risk(in_id_order(cohort), settings, versions=versions())
