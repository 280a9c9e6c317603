"""The result of a comparison."""

from functools import partial

from prognos_core.analyses.base import analysis
from prognos_core.analyses.borrowing.lenders_telling import add_borrowing
from prognos_core.analyses.evaluation.compare import CompareSettings, compute
from prognos_core.analyses.parts import gene_evidence_telling as genes_test
from prognos_core.analyses.parts import performance_telling as held_out
from prognos_core.analyses.parts.modelling_telling import of_models
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.analyses.rivals.as_models import with_columns
from prognos_core.analyses.rivals.as_models_telling import add_rivals
from prognos_core.analyses.titles import model_title, models_named
from prognos_core.data.cohort import Cohort
from prognos_core.figures.estimates import interval_figure
from prognos_core.figures.theme import model_colours
from prognos_core.methods.catalogue import MODELS, citations
from prognos_core.validation.scoring import METRIC_TITLES


def _verdict(numbers: Numbers, cohort: Cohort) -> Verdict:
    performance, better, evidence = numbers["performance"], numbers["better"], numbers["evidence"]
    best, *rivals = ranked = list(numbers["leaderboard"]["model"])
    title, (value, low, high) = METRIC_TITLES[performance.primary], performance.metric().loc[best]
    keys = [Key(f"{title} of {models_named(best)}, the highest", f"{value:.2f}", f"95% CI {low:.2f} to {high:.2f}")]
    if not rivals:
        return Verdict(f"Only {models_named(best)} could be judged.", keys)
    baseline = "the clinical variables alone" if cohort.covariates else "chance"
    leader = (better or [model for model in ranked if model != "clinical"])[0]
    gain = performance.difference("clinical").loc[leader]
    over = "clinical" if cohort.covariates else "chance"
    keys.append(genes_test.gain_key(f"Gain of {models_named(leader)} over {over}", gain))
    beaten = f"{models_named(*better)} clearly beat{'' if better[1:] else 's'}" if better else "No model clearly beats"
    allowing = f", allowing for {len(rivals)} comparisons" if len(rivals) > 1 else ""
    ranking = f"{beaten} {baseline}{allowing}."
    verdict = Verdict(ranking, keys)
    # A fixed score may hold no gene at all, so only the trained models speak for the genes.
    trained = [model for model in (*better, *ranked) if model not in ("clinical", *numbers["rivals"]["fixed"])]
    if evidence is not None and trained:
        # The leader was picked, so its gain is clear only if it survives the correction.
        gain = performance.difference("clinical").loc[trained[0]]
        answer = genes_test.finding(evidence, gain, proven=trained[0] in better)
        verdict = Verdict(f"{answer}.", [genes_test.p_key(evidence), *keys], [ranking])
        if not genes_test.independent(evidence):
            verdict.cautions += genes_test.ruled_out(genes_test.gene_limit(evidence, cohort.target().ratio))
    if tied := [model for model in numbers["tied"] if not (model == "clinical" and best in better)]:
        verdict.cautions.append(
            f"These data cannot tell {models_named(best)} from {models_named(*tied)}: there is no winner, and the "
            f"best of {len(ranked)} scores is optimistic."
        )
    else:
        verdict.answer += f" {models_named(best)} is clearly ahead of every other."
    return verdict


@analysis("compare", "Compare", CompareSettings, compute)
def compare(numbers: Numbers, cohort: Cohort, settings: CompareSettings) -> Result:
    """Rank models on shared splits, and say whether any clearly beats the clinical variables or the other models.

    `models` holds names, Prognos models, or scikit-learn or scikit-survival estimators: in a list, or by name in a
    dict. The main tables are leaderboard, test, metrics, differences and predictions.
    """
    cohort = with_columns(cohort, numbers["rivals"])
    performance, board = numbers["performance"], numbers["leaderboard"]
    models, title = performance.models, METRIC_TITLES[performance.primary]
    result = Result(
        _verdict(numbers, cohort),
        methods=f"The models {models_named(*models)} were compared{settings.published(models)}. "
        f"{held_out.validation_methods(cohort, settings)} Claims of a difference used Bonferroni's correction.",
        citations=citations(name for name in models if name in MODELS),
    )
    labels = {name: model_title(name) for name in models}
    colours = {labels[name]: colour for name, colour in model_colours(models).items()}
    ranked = performance.metric().loc[board["model"]]
    draw = partial(interval_figure, ranked.rename(labels), f"Held-out {title}", 0.5, colours)
    reading = "Means over splits with 95% intervals; 0.5 is chance. To compare two models, use the paired difference."
    result.add_figure("leaderboard", draw, "Leaderboard", reading)
    if len(others := ranked.index.drop("clinical", errors="ignore")):
        gains = performance.difference("clinical").loc[others].rename(labels)
        draw = partial(interval_figure, gains, f"{title}, less that of clinical only", 0, colours)
        reading = (
            "An interval that crosses zero shows no clear gain. The verdict uses wider intervals than these 95% ones."
        )
        result.add_figure("gain", draw, "Paired difference from clinical only", reading, "Leaderboard")
    text = "Gain is over clinical only. A lower Brier score is better."
    result.add_table("leaderboard", board, "Leaderboard", text, "Leaderboard")
    if numbers["evidence"] is not None:
        genes_test.add_test_table(result, numbers["evidence"])
        genes_test.add_test_methods(result)
    held_out.add_performance(result, cohort, performance, settings)
    held_out.add_own_models(result, numbers["own_models"])
    add_rivals(result, numbers["rivals"])
    add_borrowing(result, numbers, cohort)
    if numbers["agreement"] is not None:
        text = (
            "Shares of held-out calls. Where the nearest template is unsure, classifiers tend to disagree and to err."
        )
        result.add_table("agreement", numbers["agreement"], "Agreement between classifiers", text, "Agreement")
    return of_models(result, cohort)
