"""The result of an external validation."""

import pandas as pd

from prognos_core.analyses.across.external import ExternalSettings, compute, with_model_outcome
from prognos_core.analyses.across.external_measures_telling import unlike_competing
from prognos_core.analyses.across.external_performance_telling import tell_calls, tell_risks
from prognos_core.analyses.across.transfer.frozen_model_telling import external_across
from prognos_core.analyses.base import analysis
from prognos_core.analyses.circularity import Independence
from prognos_core.analyses.circularity_telling import tell_origin
from prognos_core.analyses.overlap import Overlap
from prognos_core.analyses.parts.modelling_telling import of_models
from prognos_core.analyses.patient.model_telling import shown_card, shown_predictions
from prognos_core.analyses.patient.predict_telling import model_as_used
from prognos_core.analyses.result import Numbers, Result
from prognos_core.analyses.titles import model_title, shown_flow
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import some
from prognos_core.frozen.card import Card, Population, with_event_name
from prognos_core.frozen.file import card_table
from prognos_core.frozen.model import FrozenRisk

POPULATIONS = "Populations"
_NONE_SHARED = "No patient was found in both cohorts."
# A card holds its population as it is shown: a count or a median, and perhaps quartiles or a share.
_SUMMARY = r"^(?P<value>-?[\d.]+)(?: \((?:(?P<q1>-?[\d.]+) to (?P<q3>-?[\d.]+)|(?P<percent>\d+)%)\))?"


def _add_populations(result: Result, card: Card, own: Population) -> None:
    cells = [{row[:2]: row[2] for row in rows} for rows in (card.population, own)]
    order = list(dict.fromkeys(name for side in cells for name, _ in side))
    keys = sorted(cells[0] | cells[1], key=lambda key: order.index(key[0]))
    rows = [(*key, *(side.get(key, "") for side in cells)) for key in keys]
    shown = pd.DataFrame(rows, columns=["variable", "level", "training", "validation"])
    table = shown[["variable", "level"]]
    for side in ("training", "validation"):
        values = shown[side].str.replace(",", "").str.extract(_SUMMARY).astype(float)
        table = table.join(values.add_prefix(f"{side}_").rename(columns={f"{side}_value": side}))
    shown["level"] = list(map(card.level, shown["variable"], shown["level"], strict=False))
    shown["variable"] = shown["variable"].map(card.label)
    result.add_table("populations", table, "The two populations", section=POPULATIONS, shown=shown)


def _shared(overlap: Overlap) -> str:
    count = overlap.found.sum()
    left = f"{count:,} patients were also in the training cohort, and were left out. " if count else ""
    if overlap.checked:
        return left.strip() or _NONE_SHARED
    return (
        f"{left}Whether {'the rest' if count else 'these'} include training patients could not be checked, and "
        "the result holds only if they do not."
    )


def _steps(card: Card, numbers: Numbers, overlap: Overlap) -> list[str]:
    """What was done to the cohort before it was judged."""
    steps = []
    if numbers["harmonised"]:
        steps.append(
            "Each gene was first given the training mean and SD over the whole file, without use of the outcome."
        )
    if absent := [card.label(name) for name in numbers["absent"]]:
        steps.append(f"The cohort lacks {some(absent, 20)}, so every patient was given the training average.")
    steps += card.averaged(numbers["gaps"])
    if numbers["unsuitable"]:
        steps.append(f"Samples left out because they did not suit the model: {numbers['unsuitable']:,}.")
    return [*steps, _shared(overlap)]


@analysis("external", "External validation", ExternalSettings, compute, several=external_across)
def external(numbers: Numbers, cohort: Cohort, settings: ExternalSettings) -> Result:
    """Test a frozen model, unchanged, on another cohort. Its training patients are found and left out.

    `model` is a model file, or what `fit(...).model` or `load_model` gives. Tables: `predictions`, `populations`,
    and for a risk model `measures`, `metrics`, `auc_over_time` and `calibration`. `result.model` is that model with
    these results on its card, and `result.recalibrated` a new one with this cohort's probabilities.
    With a list of cohorts, it is `external_across`.
    """
    frozen, overlap = model_as_used(numbers, cohort, settings), Overlap(**numbers["overlap"])
    flow = shown_flow(numbers["flow"], cohort)
    card, at, cohort = frozen.card, numbers["at"], cohort.take(numbers["kept"])
    if isinstance(frozen, FrozenRisk):
        result, cut = tell_risks(frozen, with_model_outcome(frozen, cohort), numbers), frozen.cut_text(at)
    else:
        result, cut = tell_calls(cohort, numbers), ""
    verdict = result.verdict
    verdict.cautions += unlike_competing(card, cohort)
    event = cohort.outcome.name if cohort.outcome else ""
    _add_populations(result, card, with_event_name(numbers["population"], event))
    if len(coverage := numbers["coverage"]):
        text = "A gene that is not measured counts as average."
        result.add_table("coverage", coverage, "Gene coverage", text, POPULATIONS)
        share = coverage["share"].iloc[0]
        (verdict.details if share == 1 else verdict.cautions).append(f"{share:.0%} of its genes are measured here.")
    result.add_table("flow", numbers["flow"], "Patient flow", section=POPULATIONS, shown=flow)
    if overlap.pairs is not None:
        pairs = overlap.pairs.rename(columns={"first": "sample", "second": "training"})
        result.add_table("shared", pairs, "Shared patients")
    elif not overlap.checked:
        result.notes.insert(0, "Name the training cohort (`training`) to leave out any shared patients.")
    done = _steps(card, numbers, overlap)
    for step in done:
        (verdict.details if step == _NONE_SHARED else verdict.cautions).append(step)
    result.methods = (
        f"The frozen model {card.identity} ({model_title(card.model)}), trained on {card.trained_on()}, was applied to "
        f"{len(cohort):,} patients with its coefficients and calibration unchanged. {' '.join(done)} {result.methods}"
    ).strip()
    for origin in numbers["signature_origins"]:
        tell_origin(result, Independence(**origin))
    shown = shown_predictions(card, numbers["predictions"])
    result.add_table("predictions", numbers["predictions"], "Predictions", cut, shown=shown)
    result.add_table("suitability", numbers["checks"], "Cautions and failed checks")
    result.add_table("card", card_table(frozen, at), "Model card", shown=shown_card(frozen, at))
    return of_models(result, cohort)
