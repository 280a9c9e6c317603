"""What a paper prints of a frozen model: its equation, nomogram and calculator, and how its genes were chosen."""

from functools import partial

from prognos_core.analyses.result import Numbers, Result
from prognos_core.figures.estimates import bars_figure, lines_figure
from prognos_core.figures.nomogram import nomogram_figure
from prognos_core.figures.theme import BLUE, GREY
from prognos_core.frozen.calculator import CALCULATOR_FILE, calculator_html
from prognos_core.frozen.equation import baseline, equation, is_linear, is_short, named_codes
from prognos_core.frozen.model import FrozenRisk
from prognos_core.frozen.nomogram import competing_points, nomogram
from prognos_core.methods.lasso import LassoModel
from prognos_core.validation.scoring import METRIC_TITLES

EQUATION, GENES = "Equation", "Choice of genes"
_MOST_BARS = 30
_FROM_HAZARDS = (
    "Sum event_coefficient and competing_coefficient as for the risk. In each row, a = event_hazard x exp(the first "
    "sum) and b = competing_hazard x exp(the second). Of those who have had neither event, the share "
    "1 - exp(-a - b) then has one, and a / (a + b) of these have the event. Add those up to the time."
)


def lasso_methods(model: LassoModel, listed: bool) -> str:
    source = "the listed genes" if listed else "the most variable genes"
    if not model.distils:
        penalty = f"lambda {model.strength:g}" if model.strength else "lambda from inner cross-validation"
        return (
            f"It was an elastic-net regression on {source} (alpha {model.l1_ratio:g}, {penalty}, penalty factor "
            f"{model.clinical_factor:g} for clinical terms). "
        )
    ridge = f"A ridge regression was fitted to any clinical variables and {source}"
    if len(model.chosen_) == len(model.encoder_.genes.names):
        return f"{ridge}. "
    net = f"an elastic net (alpha {model.l1_ratio:g})"
    return f"{ridge}, and its gene score was distilled into {len(model.chosen_)} of them by {net}. "


def add_equation(result: Result, frozen: FrozenRisk) -> None:
    if not is_linear(frozen):
        return
    card = frozen.card
    text = (
        "risk = sum of coefficient x (value - centre) / scale. A gene's value is its prepared expression, a level's "
        "is in the column coding, and an unknown value adds 0."
    )
    for variable in frozen.needed:
        if codes := named_codes(frozen, variable.name):
            meanings = ", ".join(f"{code:g} is {name}" for code, name in codes.items())
            text += f" {card.label(variable.name)}: {meanings}."
    table = equation(frozen)
    shown = table.replace(dict.fromkeys(table.columns.intersection(["variable", "term"]), card.display_names))
    result.add_table("equation", table, EQUATION, text, EQUATION, shown)
    if card.horizon is None:
        title, text = "From score to probability", "probability = 1 / (1 + exp(-intercept - slope x risk))."
    elif card.competing:
        title, text = "Baseline hazards", f"{_FROM_HAZARDS} The horizon is {card.at(card.horizon)}. {card.allows_for()}"
    else:
        title = "Baseline survival"
        text = (
            "probability = 1 - survival ^ exp(slope x risk), from the last row at or before the time. "
            f"The horizon is {card.at(card.horizon)}."
        )
    result.add_table("baseline", baseline(frozen), title, text, EQUATION)
    if is_short(frozen):
        reading = (
            "Read each value's points on the top ruler, and add them up. Below the total is the risk of "
            f"{card.predicted()}. The calculator also gives its interval."
        )
        if card.competing:
            reading += " Use the ruler of the patient's competing points, from the next figure, or read between two."
        result.add_figure("nomogram", lambda: nomogram_figure(nomogram(frozen)), "Nomogram", reading)
        if card.competing:
            title, reading = f"Competing points: {card.competing}", "Their sum says which ruler of risk to read."
            result.add_figure("competing_points", lambda: nomogram_figure(competing_points(frozen)), title, reading)
        result.files[CALCULATOR_FILE] = partial(calculator_html, frozen)


def add_gene_choice(result: Result, numbers: Numbers) -> None:
    performance, sizes, chosen = numbers["performance"], numbers["sizes"], numbers["selection"]
    if len(sizes):
        metric = METRIC_TITLES[performance.primary]
        clinical = performance.metric()["estimate"].get("clinical")
        draw = partial(
            lines_figure, sizes.assign(model="lasso"), "genes", "Most genes allowed", metric, clinical or 0.5
        )
        reading = (
            f"With 95% intervals; the dotted line is {'the clinical model' if clinical else 'chance'}. Each split "
            "chose its own genes. The best point flatters a little, since it is picked after the fact."
        )
        title = f"Held-out {metric} by number of genes"
        result.add_figure("sizes", lambda: draw().update_layout(showlegend=False), title, reading, GENES)
        result.add_table("sizes", sizes, title)
    if len(chosen):
        top, title = chosen.head(_MOST_BARS).set_index("gene"), "How often each gene was chosen"
        colours = [BLUE if kept else GREY for kept in top["in_equation"]]
        reading = "Blue genes are in the equation. Genes that move together stand in for each other."
        result.add_figure(
            "selection", partial(bars_figure, top["share"], "Share of splits", colours), title, reading, GENES
        )
        result.add_table("selection", chosen, title)
