"""The result of a check for overfitting."""

from functools import partial

import pandas as pd

from prognos_core.analyses.base import analysis
from prognos_core.analyses.evaluation.overfitting import OverfittingSettings, compute
from prognos_core.analyses.parts import performance_telling as held_out
from prognos_core.analyses.parts.modelling_telling import of_models
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.analyses.titles import models_named
from prognos_core.data.cohort import Cohort
from prognos_core.figures.estimates import interval_figure
from prognos_core.figures.theme import BLUE, GREY, RED
from prognos_core.methods.catalogue import citations
from prognos_core.stats.intervals import interval_text, p_text
from prognos_core.validation.scoring import METRIC_TITLES

_NOTABLE_GAP = 0.05


@analysis("overfitting", "Is it overfitted?", OverfittingSettings, compute)
def overfitting(numbers: Numbers, cohort: Cohort, settings: OverfittingSettings) -> Result:
    """Show one model on its own training patients, on held-out ones, and on shuffled outcomes.

    The main tables are overfitting, permutation and metrics.
    """
    performance, training = numbers["performance"], numbers["training"]
    unseen, test = performance.metric().iloc[0], performance.shuffles.iloc[0]
    rows = {
        "Its own training patients": [training] * 3,
        "Held-out patients": list(unseen),
        "Held-out, outcomes shuffled": [test["shuffled_mean"], test["shuffled_low"], test["shuffled_high"]],
    }
    table = pd.DataFrame(rows, ["estimate", "low", "high"]).T
    title = METRIC_TITLES[performance.primary]
    model = models_named(settings.model)
    fit = "flatter" if training - unseen["estimate"] > _NOTABLE_GAP else "hardly flatter"
    signal = "the signal is real" if test["p"] <= 0.05 else "a signal is not shown"
    shuffles = f"{p_text(test['p'])}, from {settings.permutations:,} shuffles"
    keys = [
        Key.of(f"Held-out {title}, the figure to report", interval_text(*unseen)),
        Key("On its own training patients", f"{training:.2f}"),
        Key("With shuffled outcomes", f"{test['shuffled_mean']:.2f}", shuffles),
    ]
    result = Result(
        Verdict(f"Its own training patients {fit} {model}; in held-out patients, {signal}.", keys),
        methods=f"The model {model}{settings.published(performance.models)} was checked for overfitting. "
        + held_out.validation_methods(cohort, settings),
        citations=citations(performance.models),
    )
    result.add_figure(
        "overfitting",
        partial(interval_figure, table, title, 0.5, dict(zip(rows, (RED, BLUE, GREY), strict=True))),
        "Training, held-out and shuffled",
        "The gap between the first two is overfitting. The third should lie at 0.5; its bar spans 95% of the shuffles.",
        "Shuffled outcomes",
    )
    held_out.add_metrics(result, cohort, performance, settings)
    held_out.add_permutation_test(result, performance, settings)
    result.add_table("overfitting", table.rename_axis("patients").reset_index(), "Training, held-out and shuffled")
    held_out.add_risk_groups(result, cohort, performance)
    return of_models(result, cohort)
