"""The result of the contest between NetRank and its rivals."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from prognos_core.analyses.base import analysis
from prognos_core.analyses.network.marker_curves_telling import RANKER_COLOURS, add_curves
from prognos_core.analyses.network.markers import MarkerSettings, compute
from prognos_core.analyses.network.rank_telling import SIGNATURE, add_gene_sets, tell_ranking
from prognos_core.analyses.parts import performance_telling as held_out
from prognos_core.analyses.parts.gene_evidence_telling import gain_key
from prognos_core.analyses.parts.modelling_telling import of_models
from prognos_core.analyses.parts.performance import Performance
from prognos_core.analyses.parts.performance_telling import validation_methods
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.data.cohort import Cohort, gene_table
from prognos_core.data.errors import some
from prognos_core.data.outcome import Survival
from prognos_core.figures.estimates import bars_figure, interval_figure
from prognos_core.figures.expression.heatmap import marker_heatmap
from prognos_core.figures.theme import GREEN, GREY
from prognos_core.methods.catalogue import RANKER_TITLES
from prognos_core.methods.netrank.contest import HUB_SHARE
from prognos_core.methods.netrank.rankers import NETWORKED
from prognos_core.stats.intervals import interval_text
from prognos_core.validation.scoring import METRIC_TITLES

CONTEST, STABILITY = "Contest", "Stability"


def _lead(performance: Performance, rival: str) -> pd.Series:
    return performance.difference(rival).loc["netrank"]


def _verdict(numbers: Numbers, cohort: Cohort) -> Verdict:
    """NetRank against no network, a rewired one, random genes, the clinic and the user's own list."""
    performance, plain = numbers["performance"], numbers["statistic"]
    others = {
        plain: "ranking without the network",
        "rewired": "a rewired network",
        "random": "random genes",
        "clinical": "the clinical variables",
        "fixed": "your list",
    }
    gains = {model: _lead(performance, model) for model in others if model in performance.models}
    gains = {model: gain for model, gain in gains.items() if np.isfinite(gain["estimate"])}
    chance = held_out.against_chance(performance, "netrank", cohort, plural=True)
    verdict = Verdict(f"In held-out patients, genes chosen by NetRank {chance}.")
    verdict.keys += [Key("NetRank's signature", some(numbers["signature"]["gene"], 12))]
    verdict.keys += [held_out.metric_key(performance, "netrank", "Genes chosen this way")]
    if "fixed" in performance.models:
        verdict.keys.append(held_out.metric_key(performance, "fixed", "Your list"))
    if plain in gains:
        verdict.keys.append(gain_key(f"Lead over {others[plain]}", gains[plain]))
    findings: dict[str, list[str]] = {}
    for model, gain in gains.items():
        findings.setdefault(held_out.relation(gain), []).append(f"{others[model]} ({gain['estimate']:+z.2f})")
    if said := "; ".join(f"{finding} {', '.join(words)}" for finding, words in sorted(findings.items())):
        verdict.cautions.append(f"NetRank is {said}.")
    return verdict


def _add_contest(result: Result, performance: Performance) -> None:
    titles = RANKER_TITLES | {"clinical": "Clinical only"}
    estimates, name = performance.metric().dropna(subset="estimate"), METRIC_TITLES[performance.primary]
    colours = dict.fromkeys(titles.values(), GREY) | {titles[model]: GREEN for model in NETWORKED}
    colours["NetRank"] = RANKER_COLOURS["netrank"]
    draw = partial(
        interval_figure, estimates.sort_values("estimate", ascending=False).rename(titles), name, 0.5, colours
    )
    reading = "Means over the test sets, with 95% intervals. Green marks the controls, and the dotted line is chance."
    if "clinical" in performance.models:
        reading += " Clinical only is a regression on the covariates, and no SVM."
    result.add_figure("contest", draw, "Every ranking feeds the same SVM on the same splits", reading, CONTEST)
    table = pd.DataFrame({"ranking": estimates.index.map(titles)}, estimates.index)
    shown = table.copy()
    for metric in (performance.primary, "balanced_accuracy"):
        table[[metric, f"{metric}_low", f"{metric}_high"]] = values = performance.metric(metric)
        shown[METRIC_TITLES[metric]] = values.apply(lambda row: interval_text(*row), axis=1)
    gains = {model: _lead(performance, model) for model in performance.models[1:]}
    table[["lead", "lead_low", "lead_high"]] = pd.DataFrame(gains, estimates.columns).T
    leads = {model: interval_text(value, low, high, "+z.3f") for model, (value, low, high) in gains.items()}
    shown[f"NetRank's lead in {name}"] = pd.Series(leads, dtype=object)
    text = "The lead is paired by split. The intervals are not corrected for the number of rivals."
    result.add_table("contest", table, "NetRank against each rival", text, CONTEST, shown)


def _add_stability(result: Result, numbers: Numbers) -> None:
    shares, hubs = numbers["selection"], numbers["hubs"]
    shown = shares["netrank"][shares["netrank"] > 0].head(20)
    colours = np.where(shown.index.isin(numbers["signature"]["gene"]), RANKER_COLOURS["netrank"], GREY)
    result.add_figure(
        "stability",
        partial(bars_figure, shown, "Share of splits in which NetRank chose the gene", colours),
        "How often each gene is chosen",
        "Coloured genes are in the final signature. A hub is chosen often whatever the outcome, so see the table too.",
        STABILITY,
    )
    result.add_table(
        "selection",
        shares.reset_index(),
        "Share of splits that chose each gene",
        shown=shares.rename(columns=RANKER_TITLES).reset_index(),
    )
    share = f"Of the genes chosen, {hubs['hubs'].iloc[0]:.0%} are hubs"
    if "chosen_by_network_only" in hubs:
        share += f", and {hubs['chosen_by_network_only'].iloc[0]:.0%} would be chosen without any outcome"
    result.verdict.cautions.append(f"{share}.")
    result.add_table(
        "hubs",
        hubs,
        "How much of a signature is just the hubs",
        f"The mean share of its genes that are hubs (the {HUB_SHARE:.0%} of candidates with the most links), and that "
        "the network picks without seeing any outcome.",
        STABILITY,
    )
    if "dampings" in numbers:
        result.add_table("dampings", numbers["dampings"], "How often each damping was chosen", "", STABILITY)


def _add_heatmap(result: Result, numbers: Numbers, cohort: Cohort) -> None:
    by_direction = numbers["signature"].sort_values("association", ascending=False, kind="stable")
    markers = numbers["scaling"].loc[by_direction.index]
    order, target = numbers["calls"]["risk"].dropna().sort_values(kind="stable").index, cohort.target()
    calls, reading = numbers["calls"]["call"], f"risk. Poor means {cohort.predicted()}"
    outcome = np.char.capitalize(target.states.astype(str))
    if not isinstance(target, Survival):
        calls, reading = (
            calls.cat.rename_categories([cohort.level(target.name, side) for side in target.sides]),
            f"score for {cohort.predicted()}",
        )
        outcome = pd.Categorical.from_codes(target.event.astype(int), calls.cat.categories)
    tracks = {"Held-out call": calls, "Outcome": pd.Series(outcome, cohort.samples)}
    result.add_figure(
        "heatmap",
        lambda: marker_heatmap(gene_table(cohort.features(), cohort.covariates), markers, order, tracks),
        "The signature in each patient",
        f"Patients run from low to high held-out {reading}. Red is high expression. "
        "These genes were chosen on all patients, so they look better here than they will in new ones.",
        SIGNATURE,
    )


def _compared(performance: Performance, plain: str) -> Performance:
    """The few models that get ROC curves. In a legend, a bare 'cox' would read as a Cox model."""
    names = {"netrank": "netrank", plain: "Without the network", "clinical": "clinical"}
    metrics, roc = (table.replace({"model": names}) for table in (performance.metrics, performance.roc))
    models = [name for model, name in names.items() if model in performance.models]
    return replace(
        performance, models=models, metrics=metrics, roc=roc, operating_points=performance.operating_points[:0]
    )


@analysis("markers", "Network markers", MarkerSettings, compute)
def markers(numbers: Numbers, cohort: Cohort, settings: MarkerSettings) -> Result:
    """Find a signature by NetRank, and test that way of choosing genes against rivals and controls on shared splits.

    Beside the tables of `rank` it gives `contest`, `curves`, `selection`, `metrics` and `predictions`.
    """
    result, performance, plain = tell_ranking(numbers, cohort, settings), numbers["performance"], numbers["statistic"]
    result.verdict = _verdict(numbers, cohort)
    weights = ", classes weighted equally" if numbers["weighted"] else ""
    result.methods += (
        f" The top {settings.n_genes} fed a radial SVM (cost 1{weights}), as did those of each rival ranking. "
        + validation_methods(cohort, settings)
    )
    _add_heatmap(result, numbers, cohort)
    _add_contest(result, performance)
    if settings.curves:
        add_curves(result, numbers["curves"])
    _add_stability(result, numbers)
    held_out.add_metrics(result, cohort, performance, settings)
    held_out.add_roc(result, cohort, _compared(performance, plain))
    held_out.add_risk_groups(result, cohort, performance)
    add_gene_sets(result, numbers)
    held_out.add_permutation_test(result, performance, settings)
    return of_models(result, cohort)
