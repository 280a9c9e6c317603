"""Do the genes add anything to what the clinic already knows?"""

from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import PositiveInt
from sklearn.base import clone

from prognos_core.analyses.circularity import add_fingerprints
from prognos_core.analyses.parts.clinical_ratios import clinical_ratios
from prognos_core.analyses.parts.gene_evidence import gene_evidence
from prognos_core.analyses.parts.modelling import CutSettings, model_for
from prognos_core.analyses.parts.performance import measure, stages_of
from prognos_core.analyses.result import Numbers
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.runtime.progress import foresee, report
from prognos_core.runtime.settings import setting
from prognos_core.validation.held_out import HeldOut
from prognos_core.validation.loop import validate
from prognos_core.validation.scoring import Scores

GENE_MODELS = ("boost", "sum", "prevalidated")
STOPPING = {
    "auto": "Automatic",
    "validation": "Inner validation",
    "active_set": "AIC by active set",
    "trace": "AIC by trace",
}


class AddedValueSettings(CutSettings):
    genes: int = setting(200, "Genes pre-selected", "How many genes boosting may choose from.", low=1, main=True)
    stopping: Literal["auto", "validation", "active_set", "trace"] = setting(
        "auto",
        "Stop boosting by",
        "By default inner validation; as published, AIC by trace.",
        main=True,
        labels=STOPPING,
    )
    gene_counts: tuple[PositiveInt, ...] = setting((50, 200, 500), "Gene counts to tabulate", "For the paper's table.")
    steps: int = setting(500, "Steps, at most", "The longest boosting path.", low=1, high=10_000)
    prevalidation: Literal["auto", "k-fold", "leave-one-out"] = setting(
        "auto", "Pre-validation", "The inner folds behind the weights; by default five, as published leave-one-out."
    )
    clinical_offset: bool = setting(
        False, "Start from the clinical model", "Boost only what the clinical model leaves."
    )


def gene_model(cohort: Cohort, settings: AddedValueSettings, name: str, genes: int) -> Any:
    chosen = {each: value for each in ("stopping", "prevalidation") if (value := getattr(settings, each)) != "auto"}
    offset = settings.clinical_offset
    return model_for(cohort, settings, name, n_genes=genes, n_steps=settings.steps, clinical_offset=offset, **chosen)


def _choices(model: Any, test: pd.DataFrame) -> tuple[list[str], np.ndarray | None]:
    return list(model.genes_used()), getattr(model, "weights_", None)


def _gene_counts(scores: Scores, counts: dict[str, int]) -> pd.DataFrame:
    areas, spread = scores.metric("auc"), scores.spread("auc")
    return pd.DataFrame(
        [(key.split()[0], count, *areas.loc[key], spread[key].std()) for key, count in counts.items()],
        columns=["model", "genes", "auc", "low", "high", "sd_over_splits"],
    )


def _gains(scores: Scores) -> pd.DataFrame:
    """One comparison that is fixed in advance, `prevalidated` less `clinical`, so nothing was picked."""
    metrics = (scores.primary, "brier", "net_benefit")
    return pd.DataFrame({name: scores.difference("clinical", name).loc["prevalidated"] for name in metrics}).T


def _boosting(cohort: Cohort, model: Any, held_out: HeldOut) -> Numbers:
    """The weights and the chosen genes across splits, and the course of the fit to all patients."""
    weights = {split: weights for split, (_, weights) in held_out.details["prevalidated"].items()}
    chosen = [genes for genes, _ in held_out.details["boost"].values()]
    share = pd.Series([gene for genes in chosen for gene in genes], dtype=object).value_counts() / len(chosen)
    report("Fitting to all patients")
    model.fit(cohort.features(), cohort.target())
    slopes = pd.Series(model.slopes_, model.genes_used()).sort_values(ascending=False)
    genes = pd.DataFrame({"coefficient_per_sd": slopes, "share_of_splits": share.reindex(slopes.index, fill_value=0)})
    picks, sizes = model.trace_["steps"]
    numbers = {
        "weights": pd.DataFrame(weights, ["clinical", "genes"]).T,
        "frequency": share.to_frame("share"),
        "genes": genes,
        "risk": held_out.per_patient("boost")[["risk"]].dropna().sort_values("risk", kind="stable"),
        "stopping": model.trace_["stopping"],
        "picks": picks,
        "sizes": sizes,
        "steps": model.steps_,
    }
    add_fingerprints(numbers, cohort.expression, "genes")
    return numbers


def compute(cohort: Cohort, settings: AddedValueSettings) -> Numbers:
    if not cohort.covariates or not len(cohort.genes):
        raise PrognosError("This needs both genes and clinical covariates. Choose some (`covariates`).")
    models, counts = {"clinical": model_for(cohort, settings, "clinical")}, {"clinical": 0}
    for count, name in product(dict.fromkeys([settings.genes, *sorted(settings.gene_counts)]), GENE_MODELS):
        key = name if count == settings.genes else f"{name} with {count} genes"
        models[key], counts[key] = gene_model(cohort, settings, name, count), count
    foresee(*stages_of(settings, shuffled=(1 + len(GENE_MODELS)) / len(models)))
    held_out = validate(models, cohort.features(), cohort.target(), settings.plan(), inspect=_choices)
    judged = {name: models[name] for name in ("clinical", *GENE_MODELS)}
    fitted = held_out.details["boost"] and held_out.details["prevalidated"]
    scores = Scores(held_out.only(list(judged)))
    return {
        "evidence": gene_evidence(cohort, settings.seed, score=True),
        "gains": _gains(scores),
        "performance": measure(cohort, scores, judged, settings),
        "stopped_by": models["boost"].stopping,
        "boosting": _boosting(cohort, clone(models["boost"]), held_out) if fitted else None,
        "gene_counts": _gene_counts(Scores(held_out), counts),
        "clinical_ratios": clinical_ratios(cohort),
    }
