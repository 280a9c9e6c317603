"""What an event is called in a sentence."""

import re
from typing import Literal, get_args

EventName = Literal["death", "relapse", "recurrence", "metastasis", "progression"]
CompetingName = Literal["death", "death from another cause", "another cancer", "transplantation", "relapse"]
UNNAMED_EVENT = "the event"
_VERBS = {"death": "die", "relapse": "relapse", "recurrence": "have a recurrence", "progression": "progress"}
_VERBS |= {"metastasis": "have a metastasis", "transplantation": "have a transplant"}
_DEATH = re.compile(r"(dead|died|death|deceased|vital|os|overall.?survival)(.?(status|event))?")


def event_noun(column: str) -> str:
    """A column's name need not be the event's: nobody is at risk of 'status', or of 'alive'."""
    name = "death" if _DEATH.fullmatch(column.casefold()) else column.casefold()
    return name if name in get_args(EventName) else UNNAMED_EVENT


def event_words(column: str) -> str:
    """The noun, and where it is not known, the column that records the event."""
    noun = event_noun(column)
    return noun if noun != UNNAMED_EVENT or column.casefold() == "event" else f"{noun} (from the column '{column}')"


def event_verb(noun: str) -> str:
    """What patients do, for an event of any name: 'relapse', 'die of any cause', 'experience graft loss'."""
    if known := _VERBS.get(noun.casefold()):
        return known
    # Not 'death from cancer or relapse', whose second part is no cause of death.
    if cause := re.fullmatch(r"[Dd]eath (?:from|of|due to) (?!.*\b(?:or|and)\b)([\w -]+)", noun):
        return f"die of {cause[1]}"
    return f"{'have' if noun.startswith((UNNAMED_EVENT, 'a ', 'an ', 'another ')) else 'experience'} {noun}"
