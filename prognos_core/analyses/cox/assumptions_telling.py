"""Proportional hazards, ratios that change at a time, and curves."""

from functools import partial

from prognos_core.analyses.cox.naming_telling import Names
from prognos_core.analyses.result import Key, Numbers, Result
from prognos_core.data.errors import some
from prognos_core.figures.survival.diagnostics import residuals_figure, spline_figure
from prognos_core.stats.intervals import p_text

GRAMBSCH = (
    "Grambsch PM, Therneau TM (1994). Proportional hazards tests and diagnostics based on weighted residuals. "
    "Biometrika 81(3): 515-526."
)
HARRELL = "Harrell FE (2015). Regression Modeling Strategies, 2nd edition. Springer."
_HAZARDS, _SPLINES = "Proportional hazards", "Curved effects"


def remedy_words(numbers: Numbers, names: Names) -> str:
    """As an order, without a full stop."""
    name = names.in_sentence(numbers["remedy"]["variable"])
    if numbers["remedy"]["setting"] == "strata":
        return f"Stratify by {name}"
    return f"Give {name} an early and a late ratio"


def add_hazards_check(result: Result, numbers: Numbers, names: Names) -> None:
    table, variable, p = numbers["proportional_hazards"], numbers["worst"]["variable"], numbers["worst"]["p"]
    worst, outcome = names.term(variable, variable), names.cohort.survival()
    if not (residuals := numbers["residuals"].rename(columns=partial(names.term, variable))).empty:
        result.add_figure(
            "residuals",
            partial(residuals_figure, residuals, numbers["event_times"], numbers["progress"], outcome),
            f"{worst} over time: the variable with the smallest p",
            "Each point is one event's scaled Schoenfeld residual. The line is level if the hazard ratio is constant.",
            _HAZARDS,
        )
    text = "A small p says that a hazard ratio changes over time, so the one shown is an average."
    result.add_table("proportional_hazards", table, "Tests of proportional hazards", text, _HAZARDS, names.table(table))
    remedy = f" {remedy_words(numbers, names)} (`{numbers['remedy']['setting']}`)." if numbers["remedy"] else ""
    still = "still " if "change" in numbers else ""
    if still and not remedy and variable in set(numbers["changes"]["variable"]):
        remedy = " Try another time (`change_at`)."
    if (overall := table["p"].iloc[-1]) < 0.05:
        result.verdict.cautions.append(
            f"The ratios {still}change over time ({p_text(overall)}), most clearly that of {worst}.{remedy}"
        )
    elif p < 0.05:
        said = result.verdict.cautions if remedy else result.notes
        said.append(f"The ratio of {worst} may {still}change over time ({p_text(p)}).{remedy}")
    result.methods += " Proportional hazards were checked by score tests against Kaplan-Meier time."
    result.citations.append(GRAMBSCH)


def add_changes(result: Result, numbers: Numbers, names: Names) -> None:
    table, when = numbers["changes"], names.cohort.survival().at(numbers["change"])
    for row in table.dropna().itertuples():
        verdict = "differs" if row.p < 0.05 else "does not clearly differ"
        label = f"Before and after {when}, the ratio of {names.in_sentence(row.variable)}"
        result.verdict.keys.append(Key(label, verdict, p_text(row.p)))
    text = "Two ratios against one. The p-value is too small if the time was picked by looking at these data."
    result.add_table("changes", table, f"Do the ratios change at {when}?", text, _HAZARDS, names.table(table))
    result.methods += (
        f" The ratio of {some(map(names.in_sentence, table['variable']), 40)} was estimated up to {when} and after it, "
        "and the difference tested by likelihood ratio."
    )


def add_splines(result: Result, numbers: Numbers, names: Names) -> None:
    tests, curves = numbers["linearity"], numbers["splines"]
    for at, row in enumerate(tests[tests["test"] == "linearity"].itertuples(), 1):
        name, knots = names.in_sentence(row.variable), numbers["knots"][row.variable]
        result.methods += (
            f" The effect of {name} was a restricted cubic spline with knots at {some(f'{k:.4g}' for k in knots)}."
        )
        if (curve := curves[curves["variable"] == row.variable].dropna()).empty:
            result.notes.append(f"The events are too few to draw a curve for {name}. Use fewer `knots`.")
            continue
        verdict = "is curved" if row.p < 0.05 else "is not clearly curved"
        result.verdict.keys.append(Key(f"The effect of {name}", verdict, f"test of linearity, {p_text(row.p)}"))
        result.add_figure(
            "spline" if at == 1 else f"spline_{at}",
            partial(spline_figure, curve, knots, names.heading(row.variable)),
            f"Hazard ratio by {name}",
            f"Against a patient at the median, {curve['reference'].iloc[0]:.4g}, who is otherwise alike. The band is "
            "the 95% interval, and the diamonds are the knots. A linear effect would be a straight line.",
            _SPLINES,
        )
    text = "A small p for linearity says that one ratio per unit would misdescribe the effect."
    result.add_table("linearity", tests, "Tests of the curves", text, _SPLINES, names.table(tests))
    result.add_table("splines", curves, "Hazard ratios along the curves", shown=names.table(curves))
    result.methods += " A curve's tabled ratio compares its quartiles, and linearity was tested by Wald's test."
    result.citations.append(HARRELL)
