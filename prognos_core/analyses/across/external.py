"""How well does a frozen model do in another cohort?"""

import hashlib
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from prognos_core.analyses.across.external_measures import MOST_SUBGROUPS, Scored, measure_score
from prognos_core.analyses.across.external_performance import judge_risks, judge_signature
from prognos_core.analyses.across.external_rivals import measure_rivals
from prognos_core.analyses.base import grouping_columns, versions
from prognos_core.analyses.circularity import without_own_patients
from prognos_core.analyses.cohort.description import flow_table, population
from prognos_core.analyses.parts.training_patients import find_overlap
from prognos_core.analyses.patient.fit import in_id_order
from prognos_core.analyses.patient.predict import ModelFileSettings
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.rivals.choosing import ScoreSettings, average_absent_setting, scores_setting
from prognos_core.analyses.rivals.own_scores import absent_refusal
from prognos_core.analyses.rivals.score import ColumnScore
from prognos_core.analyses.subtypes.ntp import FEWEST_TO_SCALE
from prognos_core.analyses.survival.factors import clinical_factors
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.outcome import Classes
from prognos_core.data.signature import Signature
from prognos_core.data.sources.source import Source
from prognos_core.frozen import suitability
from prognos_core.frozen.applying import in_model_unit
from prognos_core.frozen.card import Population
from prognos_core.frozen.checks.resemblance import ASK, OTHER_SIGN
from prognos_core.frozen.file import model_bytes
from prognos_core.frozen.model import Frozen, FrozenRisk, with_cut
from prognos_core.frozen.recalibrating import recalibrate
from prognos_core.frozen.suitability import Aligned
from prognos_core.readers.clinical.events import find_level
from prognos_core.readers.clinical.subgroups import exclude, whole_moments
from prognos_core.readers.examples import EXAMPLES
from prognos_core.readers.genes.signature import SIGNATURES, read_signature
from prognos_core.runtime.settings import setting

# With more unsuitable samples than this, the cohort is of another kind, and the rest would be a biased part of it.
_MOST_UNSUITABLE = 0.2
_FEWEST_PATIENTS = 8
FOR_A_RISK = ("cut", "adjust", "subgroups", "scores", "own_scores")


def subgroup_columns(cohort: Cohort) -> list[str]:
    return [name for name in clinical_factors(cohort) if cohort.clinical[name].nunique() <= MOST_SUBGROUPS]


class Untestable(PrognosError):
    """A cohort that no setting would make fit to test the model."""


class TrialSettings(ScoreSettings, ModelFileSettings):
    """What a validation in one cohort and in several have in common."""

    harmonise: Literal["none", "standardise"] = setting(
        "none",
        "Harmonisation",
        "For another platform: give each gene the training mean and SD. This uses no outcome, and assumes that the "
        "two populations are alike.",
        main=True,
        labels={"none": "None: the same platform", "standardise": "Another platform: standardise each gene"},
    )
    training: Source | None = setting(
        None,
        "Training cohort",
        "Its expression file, or its name if it is an example, for where the model file cannot recognise its own "
        "patients. Patients who are in both cohorts are left out.",
        main=True,
        matrix=True,
        library=lambda: {name: example.title for name, example in EXAMPLES.items()},
    )
    least_coverage: float = setting(
        suitability.FLOOR_COVERAGE,
        "Least coverage",
        "The share of the model's genes that a sample must have. The others count as average.",
        low=suitability.FLOOR_COVERAGE,
        high=1,
    )
    average_absent: bool = average_absent_setting(main=True)
    adjust: tuple[str, ...] = setting(
        (),
        "Adjust for",
        "The clinical columns beside which the score is judged. If none is named, the covariates.",
        options=clinical_factors,
    )
    subgroups: tuple[str, ...] = setting(
        (),
        "Subgroups",
        "Judge the model within the groups of each of these columns too.",
        main=True,
        options=subgroup_columns,
    )
    scores: tuple[str, ...] = scores_setting("Rivals", "Scores to compare the model with, and to adjust it for.")

    def applies_model(self) -> bool:
        return True


class ExternalSettings(TrialSettings):
    truth: str | None = setting(
        None,
        "Known classes",
        "For a frozen signature: a clinical column to check the calls against; by default the class outcome.",
        options=grouping_columns,
    )
    match: tuple[str, ...] = setting((), "Matching", "For a frozen signature: LEVEL=CLASS; by default by name.")


def _without(cohort: Cohort, shared: np.ndarray) -> Cohort:
    if shared.any() and (~shared).sum() < _FEWEST_PATIENTS:
        raise Untestable(
            f"{shared.sum():,} of these {len(cohort):,} patients are in the cohort that the model learned from, so "
            "they cannot validate it. Choose another cohort."
        )
    return exclude(cohort, {"Also in the training cohort": shared})


def _signatures(frozen: Frozen) -> list[Signature]:
    """A frozen signature was derived from patients of its own. Older files know a bundled one by name alone."""
    if isinstance(frozen, FrozenRisk):
        return []
    if (name := frozen.card.endpoint) in SIGNATURES and not frozen.derived_from:
        return [read_signature(name)]
    return [Signature(name, pd.DataFrame(), fingerprints=frozen.derived_from)]


def with_model_outcome(frozen: FrozenRisk, cohort: Cohort) -> Cohort:
    """The cohort's outcome in the model's unit and at its horizon, or for its class."""
    card = frozen.card
    if card.horizon is not None:
        survival = in_model_unit(cohort.survival(), card)
        return replace(cohort, outcome=replace(survival, chosen_horizon=frozen.time(survival.chosen_horizon)))
    if not isinstance(outcome := cohort.outcome, Classes):
        raise PrognosError(f"The model predicts {card.predicted()}. Choose that class as the outcome (`label`).")
    positive = find_level(outcome.levels, card.classes[1]) or outcome.positive
    if positive is None or positive == find_level(outcome.levels, card.classes[0]):
        raise PrognosError(
            f"The model predicts {card.predicted()}. Say which of {some(outcome.levels)} that is (`positive`)."
        )
    return replace(cohort, outcome=replace(outcome, positive=positive))


def _standardised(frozen: Frozen, cohort: Cohort) -> Aligned:
    """By the whole file's means and SDs, so that a patient's risk does not depend on who else is kept."""
    if (whole := whole_moments(cohort)) is None:
        raise PrognosError(
            "Harmonising needs the means and SDs of all the samples in the file, and this part of a cohort does not "
            "have them. Load the files again, and choose any subgroup there (`where`)."
        )
    if (count := whole["count"].max()) < FEWEST_TO_SCALE:
        raise PrognosError(f"Harmonising needs {FEWEST_TO_SCALE} samples, and there are {count:.0f}.")
    z = (cohort.expression - whole["mean"]) / whole["sd"].where(whole["sd"] > 0)
    aligned, genes = suitability.align(frozen, replace(cohort, expression=z)), frozen.reference.genes
    tables = [aligned.features[genes.names] * genes.sd + genes.mean, aligned.features.drop(columns=genes.names)]
    scale = frozen.reference.preparation.scale
    return replace(aligned, features=pd.concat(tables, axis=1), scale=scale, harmonised=True)


def _unsuitable(checks: pd.DataFrame, samples: pd.Index, harmonised: bool) -> np.ndarray:
    failed = checks[checks["status"] == suitability.FAILED]
    if len(failed) > _MOST_UNSUITABLE * len(samples):
        commonest = failed[failed["check"] == failed["check"].mode().iloc[0]].iloc[0]
        platform = not harmonised and commonest["check"] in (suitability.SCALE, suitability.DISTANCE)
        finding = commonest["finding"]
        # Harmonising would hide a reversed sign, and not mend it.
        if platform and OTHER_SIGN not in finding:
            finding = finding.partition(ASK)[0]
            finding += "For a cohort from another platform, declare a harmonisation (`harmonise='standardise'`)."
        refusal = Untestable if commonest["check"] == suitability.COVERAGE else PrognosError
        raise refusal(f"{len(failed):,} of {len(samples):,} samples do not suit the model. For one: {finding}")
    return samples.isin(failed["sample"])


def _coverage(frozen: Frozen, aligned: Aligned) -> pd.DataFrame:
    rows = [
        (words.removeprefix("the ").partition(",")[0], len(genes), int(aligned.features[genes].notna().any().sum()))
        for words, genes in suitability.gene_sets(frozen)
        if len(genes)
    ]
    table = pd.DataFrame(rows, columns=["set", "genes", "measured"])
    return table.assign(share=table["measured"] / table["genes"])


def _population(frozen: Frozen, cohort: Cohort, aligned: Aligned) -> Population:
    """In the variables by which the card describes the training patients."""
    names = [variable.name for variable in frozen.variables if variable.name not in aligned.absent]
    clinical = aligned.features[names].apply(lambda v: v.astype("category") if v.dtype == object else v)
    if not frozen.variables:
        names = [name for name in dict.fromkeys(row[0] for row in frozen.card.population) if name in cohort.clinical]
        clinical = cohort.clinical[names]
    return population(replace(cohort, clinical=clinical), tuple(names))


def _key(cohort: Cohort) -> str:
    """The same for these patients with this outcome, whatever else is set."""
    content = repr([list(cohort.samples), cohort.target().event.tolist()])
    return hashlib.sha256(content.encode()).hexdigest()[:12]


def _recalibrated(frozen: FrozenRisk, cohort: Cohort, aligned: Aligned, numbers: Numbers) -> Numbers:
    """The new model's file, with a card that has no names yet; or why there is none."""
    moments, performance = whole_moments(cohort) if aligned.harmonised else None, numbers["performance"]
    on_card = {"population": _population(frozen, cohort, aligned), "versions": versions()}
    try:
        model = recalibrate(frozen, cohort, aligned, moments, performance, performance.metrics, **on_card)
    except PrognosError as error:
        return {"not_recalibrated": str(error)}
    return {"recalibrated_model": model_bytes(model)}


@dataclass(frozen=True, eq=False)
class Applied:
    """The patients who can test a model, in id order, with its predictions. `facts` say how they were found."""

    cohort: Cohort
    aligned: Aligned
    predictions: pd.DataFrame
    facts: Numbers


def _aligned(frozen: Frozen, cohort: Cohort, harmonise: str) -> Aligned:
    aligned = (
        _standardised(frozen, cohort)
        if harmonise != "none" and len(frozen.genes)
        else suitability.align(frozen, cohort)
    ).with_empty_as_absent(frozen)
    if (absent := aligned.lacks(frozen)) and len(absent) == len(frozen.needed) and not len(frozen.genes):
        raise PrognosError(f"The cohort has none of the model's variables ({some(absent, 20)}). Name its columns so.")
    return aligned


def apply_model(frozen: Frozen, whole: Cohort, settings: TrialSettings) -> Applied:
    """`kept`, among the facts, marks the patients who were judged."""
    overlap = find_overlap(frozen, cohort := in_id_order(whole), settings.training)
    cohort, origins = without_own_patients(_without(cohort, overlap.found), _signatures(frozen))
    if isinstance(frozen, FrozenRisk):
        cohort = with_model_outcome(frozen, cohort)
    aligned = _aligned(frozen, cohort, settings.harmonise)
    checks = suitability.check(frozen, aligned, settings.least_coverage)
    leaving = _unsuitable(checks, cohort.samples, aligned.harmonised)
    cohort, aligned = exclude(cohort, {"Does not suit the model": leaving}), aligned.take(~leaving)
    at = cohort.target().horizon if frozen.card.horizon else None
    predictions = suitability.predict_checked(frozen, aligned, checks, at, keep_outside=True)
    facts = {
        "at": at,
        "kept": whole.samples.isin(cohort.samples),
        "overlap": vars(overlap),
        "signature_origins": [vars(origin) for origin in origins],
        "harmonised": aligned.harmonised,
        "absent": aligned.lacks(frozen),
        "gaps": aligned.gaps(frozen),
        "unsuitable": int(leaving.sum()),
        "population": _population(frozen, cohort, aligned),
        "coverage": _coverage(frozen, aligned),
        "flow": flow_table(cohort),
        "predictions": predictions.rename_axis("sample").reset_index(),
        "checks": checks[checks["status"] != suitability.PASSED],
    }
    return Applied(cohort, aligned, predictions, facts)


def measure(frozen: FrozenRisk, applied: Applied, given: Cohort, settings: TrialSettings) -> Numbers:
    """All that can be pooled with other cohorts. `given` is the cohort before anyone was left out."""
    cohort = applied.cohort
    rivals = [settings.score(name) for name in dict.fromkeys([*settings.scores, *settings.own_names()])]
    # A name that is no score is the user's slip, unlike a score whose genes this cohort lacks.
    settings.ready([rival.name for rival in rivals if isinstance(rival, ColumnScore)], cohort)
    patients = Scored.of(cohort, applied.predictions, settings.adjust or cohort.covariates)
    numbers = measure_score(frozen, cohort, patients, settings.subgroups, settings.seed)
    return numbers | measure_rivals(cohort, given, patients, rivals) | {"key": _key(cohort)}


def compute(whole: Cohort, settings: ExternalSettings) -> Numbers:
    model = settings.opened()
    frozen = with_cut(model.parts, settings.cut)
    if isinstance(frozen, FrozenRisk):
        if settings.truth or settings.match:
            raise PrognosError("`truth` and `match` are for a frozen signature, and this model gives a risk.")
    elif given := [name for name in FOR_A_RISK if getattr(settings, name)]:
        raise PrognosError(f"`{given[0]}` is for a model that gives a risk, and this one gives a class.")
    applied = apply_model(frozen, whole, settings)
    if (absent := applied.aligned.lacks(frozen)) and not settings.average_absent:
        raise absent_refusal("The model", absent)
    cohort, predictions = applied.cohort, applied.predictions
    if isinstance(frozen, FrozenRisk):
        numbers = judge_risks(frozen, cohort, applied.aligned.features, predictions) | measure(
            frozen, applied, whole, settings
        )
        numbers |= _recalibrated(frozen, cohort, applied.aligned, numbers)
    else:
        numbers = judge_signature(cohort, predictions, frozen.templates.classes, settings.truth, settings.match)
    return numbers | applied.facts | {"model": model.content}
