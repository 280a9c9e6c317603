"""Whether the genes add to the clinical variables, in words, tables and figures."""

from functools import partial

import numpy as np
import pandas as pd

from prognos_core.analyses.base import analysis
from prognos_core.analyses.evaluation.added_value import GENE_MODELS, STOPPING, AddedValueSettings, compute
from prognos_core.analyses.parts import gene_evidence_telling as genes_test
from prognos_core.analyses.parts.clinical_ratios_telling import tell_clinical_ratios
from prognos_core.analyses.parts.gene_evidence import SCORE_FOLDS
from prognos_core.analyses.parts.modelling_telling import of_models
from prognos_core.analyses.parts.performance_telling import add_performance, patients_heatmap, validation_methods
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.data.cohort import Cohort
from prognos_core.figures.estimates import bars_figure, interval_figure, spread_figure
from prognos_core.figures.performance.boosting import paths_figure, stopping_figure
from prognos_core.methods.catalogue import SILHAVA
from prognos_core.stats.added_effect import SCORE_FLIPS
from prognos_core.stats.intervals import interval_text
from prognos_core.validation.scoring import METRIC_TITLES


def _verdict(numbers: Numbers, ratio: str) -> Verdict:
    evidence, gains, performance = numbers["evidence"], numbers["gains"], numbers["performance"]
    if evidence is None:
        return Verdict("No gene varies, so there is no answer.")
    gain, title, score = gains.iloc[0], METRIC_TITLES[performance.primary], evidence["score_ratio"]
    verdict = Verdict(f"{genes_test.finding(evidence, gain)}.", [genes_test.p_key(evidence)])
    limits = [genes_test.gene_limit(evidence, ratio)]
    if np.isfinite(score[0]):
        verdict.keys.append(Key.of(f"Adjusted {ratio} ratio per SD of the gene score", interval_text(*score)))
    if np.isnan(gain["estimate"]):
        verdict.cautions.append("The combined model could not be fitted, so the gain is unknown. The notes say why.")
    else:
        verdict.keys.append(genes_test.gain_key(f"Gain in {title}", gain))
        before, after = performance.metric()["estimate"][["clinical", "prevalidated"]]
        brier, benefit = (interval_text(value, low, high, "+z.3f") for value, low, high in gains.to_numpy()[1:])
        verdict.details.append(
            f"On held-out patients, {title} goes from {before:.3f} to {after:.3f}. The Brier score, where lower is "
            f"better, changes by {brier}, and net benefit by {benefit}."
        )
        limits.append(f"a gain in {title} above {max(gain['high'], 0):.3f} for this model")
    if not genes_test.independent(evidence):
        verdict.cautions += genes_test.ruled_out(*limits)
    elif score[1] <= 1:
        verdict.cautions.append(
            "The gene score's interval includes 1: showing that a signal exists takes fewer patients than learning "
            "which genes carry it."
        )
    return verdict


def _add_answers(result: Result, numbers: Numbers, ratio: str) -> None:
    evidence, gains, section = numbers["evidence"], numbers["gains"], genes_test.SECTION
    named = gains.rename(METRIC_TITLES)
    if gains["estimate"].notna().any():
        reading = (
            "The weighted model less clinical only, on held-out patients, with 95% intervals. The genes help where the "
            "Brier score falls and the others rise. Net benefit is at the cut for high risk."
        )
        draw = partial(interval_figure, named.dropna(), "Change on adding the genes", 0)
        result.add_figure("gain", draw, "Gain in prediction", reading, section)
    result.add_table(
        "gain", gains.reset_index(names="metric"), "Gain in prediction", shown=named.reset_index(names="metric")
    )
    if evidence is None:
        return
    genes_test.add_test_table(result, evidence)
    genes_test.add_test_methods(result)
    rows = [
        ("pre-validated gene score", *evidence["score_ratio"]),
        ("any one gene", np.nan, np.nan, evidence["gene_limit"]),
    ]
    text = (
        "Per SD of what the clinical variables leave. Each patient's score was learned from other patients. For one "
        "gene there is only an upper limit, which holds for the inverse of a protective ratio too."
    )
    table = pd.DataFrame(rows, columns=["term", f"{ratio}_ratio", "low", "high"])
    result.add_table("adjusted_ratio", table, f"Adjusted {ratio} ratios", text, section)
    result.methods += (
        f" A gene score, weighted by those statistics, was pre-validated in {SCORE_FOLDS} folds; the Wald interval of "
        f"its adjusted {ratio} ratio was widened by repeating the pre-validation on {SCORE_FLIPS} sign flips."
    )


def _add_gene_counts(result: Result, table: pd.DataFrame) -> None:
    cells = table.assign(cell=[interval_text(*row) for row in table[["auc", "low", "high"]].to_numpy()])
    wide = cells.pivot(index="model", columns="genes", values="cell").loc[["clinical", *GENE_MODELS]]
    wide = wide.rename(columns=lambda count: f"{count} genes" if count else "no genes").reset_index()
    text = "The paper's table. The verdict uses the count set above; taking the best cell here would be optimistic."
    result.add_table("gene_counts", table, "Held-out AUC by genes pre-selected", text, "Gene counts", shown=wide)


def _add_boosting(result: Result, cohort: Cohort, boosting: Numbers, criterion: str) -> None:
    weights, genes, steps = boosting["weights"], boosting["genes"], boosting["steps"]
    draw = partial(spread_figure, weights.rename(columns=str.capitalize), "Weight in the weighted model", 0)
    reading = "Each point is one training set. At 1 a score is taken at face value; at 0 it is ignored."
    result.add_figure("weights", draw, "Weights across splits", reading, "Weights")
    result.add_table("weights", weights.rename_axis("split").reset_index(), "Weights across splits")
    draw = partial(bars_figure, boosting["frequency"]["share"].head(20), "Share of splits that chose the gene")
    reading = "A gene that few training sets choose is unlikely to be chosen again in another cohort."
    result.add_figure("frequency", draw, "How often each gene was chosen", reading, "Genes")
    draw = partial(stopping_figure, boosting["stopping"], steps, criterion)
    reading = "From the fit to all patients. Boosting stops where the curve is lowest."
    result.add_figure("stopping", draw, "Stopping curve", reading, "Boosting")
    draw = partial(paths_figure, boosting["picks"], boosting["sizes"], steps)
    reading = (
        "Each line is a gene. Above zero, high expression raises the risk. The model keeps the values at the stop."
    )
    result.add_figure("paths", draw, "Coefficient paths", reading, "Boosting")
    result.add_table("genes", genes.rename_axis("gene").reset_index(), "Genes of the fit to all patients")
    if len(genes):
        sides = np.where(genes["coefficient_per_sd"] > 0, "Raise risk", "Lower risk")
        draw = partial(patients_heatmap, cohort, genes.index, "Held-out risk", boosting["risk"]["risk"], sides)
        reading = (
            "Held-out risk rises to the right. The genes were chosen on these patients, so the pattern flatters them."
        )
        result.add_figure("heatmap", draw, "The chosen genes, with patients ordered by risk", reading, "Genes")


@analysis("added-value", "Clinical + genes", AddedValueSettings, compute)
def added_value(numbers: Numbers, cohort: Cohort, settings: AddedValueSettings) -> Result:
    """Test whether the genes hold information beyond the clinical variables, and measure what prediction gains.

    The main tables are test, adjusted_ratio, gain, metrics, genes and gene_counts.
    """
    performance, boosting, stopped_by = numbers["performance"], numbers["boosting"], numbers["stopped_by"]
    rule, published = STOPPING[stopped_by].replace("Inner", "inner"), ", as published" if settings.as_published else ""
    result = Result(
        _verdict(numbers, cohort.target().ratio),
        methods=f"A regression on {', '.join(map(cohort.label, cohort.covariates))} and componentwise boosting on the "
        f"{settings.genes} genes most associated with the outcome (stopped by {rule}) were combined by summing their "
        f"linear predictors, and by weights from pre-validation{published}. {validation_methods(cohort, settings)}",
        citations=[SILHAVA],
    )
    _add_answers(result, numbers, cohort.target().ratio)
    add_performance(result, cohort, performance, settings)
    if boosting:
        _add_boosting(result, cohort, boosting, "Deviance in inner validation" if stopped_by == "validation" else "AIC")
        _add_gene_counts(result, numbers["gene_counts"])
        if boosting["steps"] == settings.steps:
            result.notes.append(f"Boosting ran to its limit of {settings.steps} steps. More steps may do better.")
    tell_clinical_ratios(result, cohort, numbers["clinical_ratios"], "Weights")
    return of_models(result, cohort)
