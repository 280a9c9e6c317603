"""A frozen score beside its rivals, in words."""

import pandas as pd

from prognos_core.analyses.across.external_measures_telling import measure_text, side_by_side
from prognos_core.analyses.result import Numbers, Result
from prognos_core.data.outcome import Outcome
from prognos_core.validation.scoring import METRIC_TITLES

RIVALS = "Rivals"
_READING = (
    "With 95% intervals. Ratios are per SD, and also adjusted for any clinical variables. If this model's ratio stays "
    "above 1 beside a rival, it knows something that the rival does not."
)


def rival_titles(target: Outcome) -> dict[str, str]:
    main, ratio = METRIC_TITLES[target.metric], f"{target.ratio.capitalize()} ratio"
    return {
        "mine_beside": f"{ratio} of this model, adjusted for the rival",
        "rival_beside": f"{ratio} of the rival, adjusted for this model",
        "rival_ratio": f"{ratio} of the rival without this model",
        "rival_c": f"{main} of the rival",
        "lead": f"{main} of this model less the rival's",
        "correlation": "Correlation with this model",
    }


def rival_table(numbers: Numbers) -> pd.DataFrame:
    table = pd.concat([rival["table"] for rival in numbers["rivals"]], ignore_index=True)
    return table[list(dict.fromkeys(["rival", *table]))]


def rival_cautions(numbers: Numbers) -> list[str]:
    texts = [f"“{title}” could not be compared. {why}" for title, why in numbers["unscored"].items()]
    for rival in numbers["rivals"]:
        texts += rival["cautions"]
        if count := rival["derived_from"]:
            texts.append(f"“{rival['title']}” was derived from {count:,} of the patients, and is judged without them.")
    return texts


def add_rivals(result: Result, table: pd.DataFrame, lead: pd.DataFrame, rivals: list[Numbers], target: Outcome) -> None:
    """`lead` has the rows to report: those of the one cohort, or the pooled ones."""
    names = {rival["name"]: rival["title"] for rival in rivals}
    for row in lead[lead["metric"] == "mine_beside"].itertuples():
        adds = "still adds" if row.low > 1 else "does not clearly add"
        ratio = measure_text(row.metric, row.estimate, row.low, row.high)
        result.verdict.details.append(f"Beside “{names[row.rival]}”, the score {adds}: {target.ratio} ratio {ratio}.")
    seen = side_by_side(lead, lead["rival"].map(names), rival_titles(target))
    result.add_table("rivals", table, "This model and its rivals", _READING, RIVALS, seen)
    result.citations += [rival["citation"] for rival in rivals if rival["citation"]]
    result.notes += [note for rival in rivals for note in rival["notes"]]
    if unchecked := dict.fromkeys(f"“{rival['title']}”" for rival in rivals if not rival["checked"]):
        result.notes.append(
            f"The figures for {', '.join(unchecked)} hold only if no patient here helped to derive them, which could "
            "not be checked."
        )
