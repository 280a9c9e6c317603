"""An error that the user can answer: by a button on the page, or by settings."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from prognos_core.data.errors import PrognosError, counted, some

_MOST_LISTED = 4


class Answer:
    """Data settings that settle a question, and what they mean in words."""

    def __init__(self, label: str, **values: Any) -> None:
        self.label, self.values = label, values

    def __str__(self) -> str:
        references = " and ".join(f"`{name}={value!r}`" for name, value in self.values.items())
        return references if self.label in self.values.values() else f"{references} ({self.label})"


def patients(mask: pd.Series) -> str:
    """How many they are, and the first few by name."""
    return f"{counted(int(mask.sum()), 'patient')} ({some(mask.index[mask], 4)})"


def as_it_is(doubt: str, label: str = "It is right as it is") -> Answer:
    return Answer(label, accept=doubt)


class Question(PrognosError):
    """`suggested` says that evidence, which `problem` gives, speaks for the first answer."""

    def __init__(self, problem: str, answers: Sequence[Answer], suggested: bool = False) -> None:
        setting = next(iter(answers[0].values))
        choices = [answer.values[setting] for answer in answers if isinstance(answer.values.get(setting), str)]
        listed = "; or ".join(map(str, answers[:_MOST_LISTED]))
        super().__init__(f"{problem} Answer with {listed}.", setting, list(dict.fromkeys(choices)))
        self.problem, self.answers, self.suggested = problem, tuple(answers), suggested
