"""A frozen model's card and classes, under the names that readers see."""

import re
from functools import partial

import pandas as pd

from prognos_core.analyses.titles import model_title
from prognos_core.data.labels import class_words
from prognos_core.frozen.card import Card
from prognos_core.frozen.file import card_table
from prognos_core.frozen.model import Frozen, FrozenSignature

_PARAMETER_TITLES = {"random_state": "seed", "n_genes": "number of genes", "l1_ratio": "lasso share"}
_VALUE_WORDS = {"True": "yes", "False": "no", "None": "none", "()": "none", "auto": "automatic"}


def _parameter(card: Card, name: str, value: str) -> str:
    """The card holds each value as Python prints it."""
    items = re.findall(r"'([^']*)'", value) if value.startswith(("(", "[")) else []
    if name == "members":
        words = ", ".join(f"“{model_title(item)}”" for item in items)
    elif items:
        words = ", ".join(map(card.label, items))
    else:
        words = _VALUE_WORDS.get(value) or class_words(value)
    return f"{_PARAMETER_TITLES.get(name) or class_words(name)}: {words}"


def shown_card(frozen: Frozen, at: float | None = None) -> pd.DataFrame:
    """`card_table` without the code names, which the saved table keeps for use in files and commands."""
    card, table = frozen.card, card_table(frozen, at)
    words = {
        "Model": card.title,
        "Subgroup": " and ".join(map(card.rule, card.subgroup)),
        "Clinical variables": ", ".join(card.label(variable.name) for variable in frozen.needed) or "none",
        "Parameters": "; ".join(_parameter(card, *pair) for pair in card.parameters.items()),
    }
    if isinstance(frozen, FrozenSignature):
        classes = ", ".join(card.level(card.endpoint, name) for name in frozen.templates.classes)
        words["Calls"] = f"{classes}, where the nominal p is below {frozen.level:g}"
    return table.assign(value=[words.get(item, value) for item, value in table.to_numpy()])


def unstated_note(card: Card) -> list[str]:
    names = ", ".join(f"`{name}`" for name in card.unstated())
    return [f"A patient's sheet should say what the model is for. Give {names}."] if names else []


def shown_predictions(card: Card, predictions: pd.DataFrame) -> pd.DataFrame | None:
    """With the names of a class outcome's levels. None if no class is predicted."""
    if "class" not in predictions:
        return None
    classes = predictions["class"].map(partial(card.level, card.endpoint), na_action="ignore")
    return predictions.assign(**{"class": classes})
