"""One patient's prediction in plain words and four small figures, to fit one printed page."""

from functools import partial

import pandas as pd

from prognos_core.analyses.patient.model_telling import shown_predictions
from prognos_core.analyses.result import Numbers, Result, Verdict
from prognos_core.analyses.titles import model_title
from prognos_core.data.event_names import event_verb
from prognos_core.figures import patient as figures
from prognos_core.frozen.card import DISCLAIMER, NEAR_CHANCE, REVERSED, Card
from prognos_core.frozen.model import NO_CALL, Frozen, FrozenRisk, FrozenSignature
from prognos_core.frozen.suitability import CAUTION, COVERAGE
from prognos_core.readers.clinical.levels import as_text
from prognos_core.stats.intervals import p_text, wilson
from prognos_core.validation.cuts import cut_percent

# Tables of item and value: the figures at the head of the page, and the small print at its foot.
HEADLINE, FACTS = "headline", "sheet"
_MOST_DRIVERS = 10


def _of_100(probability: float) -> str:
    count = round(100 * probability)
    return "fewer than 1" if count < 1 else "more than 99" if count > 99 else f"about {count}"


def _percent(probability: float) -> str:
    count = round(100 * probability)
    return "<1%" if count < 1 else ">99%" if count > 99 else f"{count}%"


def _interval(row: pd.Series, prefix: str = "") -> tuple[str, str]:
    low, high = (_percent(row[prefix + name]) for name in ("low", "high"))
    return _percent(row[prefix + "probability"]), f"95% interval {low} to {high}"


def _value(card: Card, column: pd.Series) -> str:
    """The one patient's value, with its unit."""
    name, value = str(column.name), as_text(column).iloc[0]
    return "unknown" if pd.isna(value) else f"{card.level(name, value)} {card.unit_of(name)}".strip()


def _cohort_detail(frozen: FrozenRisk, time: float | None) -> str:
    count = frozen.card.patients
    low, high = frozen.course.interval(time or 0, count) if frozen.course else wilson(frozen.cohort_risk(), count)
    span = f"95% interval {_percent(low)} to {_percent(high)}; " if low < high else ""
    return f"{span}{count:,} patients"


def _add_curve(result: Result, frozen: FrozenRisk, curve: pd.DataFrame, time: float) -> None:
    card = frozen.card
    axis = f"Time ({card.unit})" if card.unit else "Time"
    draw = partial(figures.personal_curve_figure, curve, time, axis, card.noun())
    thin = frozen.last_time < frozen.sound_until
    why = "where follow-up grows thin" if thin else "after which this model's curves are faulty"
    reading = f"With the 95% band. It ends at {card.up_to(frozen.last_time)}, {why}."
    result.add_figure("curve", draw, "Risk over time", reading)
    result.add_table("curve", curve, "Risk over time")


def _add_drivers(result: Result, card: Card, drivers: pd.DataFrame, values: pd.DataFrame) -> None:
    size, genes = drivers["change"].abs(), (drivers["kind"] == "gene").sum()
    clinical = size[drivers["kind"] == "clinical"].nlargest(_MOST_DRIVERS - genes - 1).index
    shown = drivers.loc[[*clinical, *drivers.index[drivers["kind"] != "clinical"]]]

    def label(kind: str, name: str) -> str:
        if kind == "clinical":
            return f"{card.label(name)} = {_value(card, values[name])}"
        return f"of which {name}" if kind == "gene" else name

    labels = list(map(label, shown["kind"], shown["name"], strict=False))
    draw = partial(figures.drivers_figure, shown["change"].set_axis(labels))
    reading = "Each value against the training average. This does not show causes."
    result.add_figure("drivers", draw, "What drives this result", reading)
    named = drivers.assign(name=drivers["name"].where(drivers["kind"] != "clinical", drivers["name"].map(card.label)))
    result.add_table("drivers", drivers, "What drives this result", shown=named)


def _risk_sheet(frozen: FrozenRisk, row: pd.Series, numbers: Numbers) -> Result:
    card, time = frozen.card, frozen.time(at := numbers["at"])
    share = f"{_of_100(row['probability']).capitalize()} of 100 patients like this one"
    span = f"The likely range is {100 * row['low']:.0f} to {100 * row['high']:.0f}."
    headline = []
    if time is None:
        cut = cut_percent(frozen.class_cut)
        level = partial(card.level, card.endpoint)
        called = level(row["class"])
        call = f"No call: the interval includes {cut}." if row["class"] == NO_CALL else f"Class: {called}."
        result = Result(Verdict(f"{call} {share} have {card.predicted()}. {span}"))
        headline.append(("Class", called, f"{card.label(card.endpoint)}, with the cut at {cut}"))
        affected, spared, chance = level(card.classes[1]), level(card.classes[0]), f"Chance of {card.predicted()}"
    else:
        noun = card.noun()
        verb = event_verb(card.event_words())
        result = Result(Verdict(f"{share} are expected to {verb} within {card.at(time)}. {span}"))
        affected, spared, chance = event_verb(noun), "do not", f"Risk of {noun} within {card.at(time)}"
    headline.append((chance, *_interval(row)))
    if numbers["clinical"]:
        headline.append(("From the clinical values alone", *_interval(row, "clinical_")))
    headline.append(("Whole training cohort", _percent(frozen.cohort_risk(at)), _cohort_detail(frozen, time)))
    result.add_table(HEADLINE, pd.DataFrame(headline, columns=["item", "value", "detail"]), "Result")
    competing = None
    if frozen.competing:
        other = event_verb(card.competing or "a competing event")
        competing, spared = (row["competing_probability"], f"{other} first"), "have neither"
        others = _of_100(min(competing[0], 1 - round(row["probability"], 2)))
        result.verdict.answer += (
            f" {others.capitalize()} of the 100 are expected to {other} first, without {card.noun()}."
        )
    draw = partial(figures.icon_array_figure, row["probability"], affected, spared, competing)
    title = "100 patients like this one" + ("" if time is None else f", after {card.at(time)}")
    result.add_figure("icons", draw, title, "The model cannot say which of them this patient is.")
    if time is not None:
        _add_curve(result, frozen, numbers["curve"], time)
    if len(numbers["drivers"]):
        _add_drivers(result, card, numbers["drivers"], numbers["values"])
    if (card.horizon or 0) > frozen.sound_until:
        return result  # The place is judged at the horizon.
    of = card.predicted() if card.horizon is None else f"{card.noun()} within {card.at(card.horizon)}"
    draw = partial(figures.place_figure, frozen.typical_risks(), numbers["own"], f"Predicted chance of {of}")
    reading = f"The prediction is higher than that of {_of_100(row['percentile'] / 100)} of 100 training patients."
    result.add_figure("place", draw, "Place in the training cohort", reading)
    return result


def _class_sheet(frozen: FrozenSignature, row: pd.Series) -> Result:
    card, p = frozen.card, f"nominal {p_text(row['p'])}"
    level, signature = partial(card.level, card.endpoint), f"“{card.label(card.endpoint)}”"
    called = level(row["class"])
    if row["class"] == NO_CALL:
        verdict = f"No call: this sample resembles no class of {signature} more than chance would ({p})."
    else:
        verdict = f"This sample resembles the class “{called}” of {signature} ({p})."
    result = Result(
        Verdict(
            f"{verdict} p says whether the markers stand out among its genes; it is not the chance that a call is "
            "right. This model says nothing about survival."
        )
    )
    headline = [("Class", called, f"{p}; a call needs p < {frozen.level:g}")]
    result.add_table(HEADLINE, pd.DataFrame(headline, columns=["item", "value", "detail"]), "Result")
    distances = pd.Series({level(name): row[f"distance_{name}"] for name in frozen.templates.classes}, dtype=float)
    draw = partial(figures.templates_figure, distances, called)
    reading = "1 is a perfect match, 0 is no likeness and −1 is the opposite pattern."
    result.add_figure("templates", draw, "Likeness to each class", reading)
    return result


def _facts(frozen: Frozen, numbers: Numbers, group: str) -> pd.DataFrame:
    card, patient, checks = frozen.card, numbers["values"], numbers["checks"]
    values = (f"{card.label(name)} {_value(card, patient[name])}" for name in patient)
    coverage = " ".join(checks.loc[checks["check"] == COVERAGE, "finding"])
    merit = " ".join([f"On held-out patients, {card.held_out()}.", *card.notes])
    predicts, disease = card.predicted(numbers["at"]), card.disease_name() or "Not stated with the model"
    facts = {
        "Disease": f"{disease}. The model predicts {predicts}. {card.allows_for()}".strip(),
        "Trained on": f"{card.trained_on()}.",
        "Sample": f"{patient.index[0]}. {coverage}".strip(),
        "Clinical values": ", ".join(values),
        "Risk group": group,
        "Model": f"{model_title(card.model)}, identity {card.identity}, made on {card.created}.",
        "How well it does": merit if card.performance else "",
        "In other cohorts": card.elsewhere(briefly=True),
        "Date": numbers["date"],
        "Please note": DISCLAIMER,
    }
    return pd.DataFrame([pair for pair in facts.items() if pair[1]], columns=["item", "value"])


def patient_sheet(frozen: Frozen, numbers: Numbers) -> Result:
    """From what `predicted` gives for one sample."""
    row, checks = numbers["predictions"].iloc[0], numbers["checks"]
    if isinstance(frozen, FrozenRisk):
        result, group = _risk_sheet(frozen, row, numbers), f"{row['group']}. {frozen.cut_text(numbers['at'])}"
    else:
        result, group = _class_sheet(frozen, row), ""
    result.title = f"Patient {row['sample']}"
    doubts = [f"{note} Do not rely on this result." for note in frozen.card.notes if note in (NEAR_CHANCE, REVERSED)]
    result.notes = [*doubts, *frozen.card.warnings(), *checks.loc[checks["status"] == CAUTION, "finding"]]
    result.add_table(FACTS, _facts(frozen, numbers, group), "About this result")
    predictions = numbers["predictions"]
    result.add_table("predictions", predictions, "Prediction", shown=shown_predictions(frozen.card, predictions))
    return result
