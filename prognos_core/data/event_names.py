"""What an event is called in a sentence."""

import re
from typing import Literal, get_args

EventName = Literal["death", "relapse", "recurrence", "metastasis", "progression"]
CompetingName = Literal["death", "death from another cause", "another cancer", "transplantation", "relapse"]
UNNAMED_EVENT = "the event"
_VERBS = {"death": "die", "relapse": "relapse", "recurrence": "have a recurrence", "progression": "progress"}
_VERBS |= {"metastasis": "have a metastasis", "transplantation": "have a transplant"}
_DEATH = re.compile(r"(dead|died|death|deceased|vital|os|overall.?survival)(.?(status|event))?")
# Studies differ on which events end these, so the abbreviation is spelled out and no event is guessed.
_ENDPOINTS = {
    "dfs": "disease-free survival",
    "rfs": "relapse-free survival",
    "drfs": "distant relapse-free survival",
    "mfs": "metastasis-free survival",
    "dmfs": "distant metastasis-free survival",
    "pfs": "progression-free survival",
    "efs": "event-free survival",
    "dss": "disease-specific survival",
    "css": "cancer-specific survival",
    "bcss": "breast cancer-specific survival",
    "dfi": "disease-free interval",
    "pfi": "progression-free interval",
}
_ABBREVIATED = re.compile(rf"(?:(?:e|event|status)[\W_])?({'|'.join(_ENDPOINTS)})(?:[\W_]?(?:event|status))?")


def event_noun(column: str) -> str:
    """A column's name need not be the event's: nobody is at risk of 'status', or of 'alive'."""
    name = "death" if _DEATH.fullmatch(column.casefold()) else column.casefold()
    return name if name in get_args(EventName) else UNNAMED_EVENT


def endpoint_words(column: str) -> str:
    """What a column's name says of its events: 'death', 'disease-free survival', or nothing."""
    if short := _ABBREVIATED.fullmatch(column.casefold()):
        return _ENDPOINTS[short[1]]
    return "" if (noun := event_noun(column)) == UNNAMED_EVENT else noun


def event_words(column: str) -> str:
    """The noun, and where it is not known, the endpoint or else the column that records the event."""
    noun = event_noun(column)
    if noun != UNNAMED_EVENT or column.casefold() == "event":
        return noun
    return f"{noun} that ends {ends}" if (ends := endpoint_words(column)) else f"{noun} (from the column '{column}')"


def with_endpoint(events: str, words: str) -> str:
    return f"{events} ({words})" if words else events


def event_verb(noun: str) -> str:
    """What patients do, for an event of any name: 'relapse', 'die of any cause', 'experience graft loss'."""
    if known := _VERBS.get(noun.casefold()):
        return known
    # Not 'death from cancer or relapse', whose second part is no cause of death.
    if cause := re.fullmatch(r"[Dd]eath (?:from|of|due to) (?!.*\b(?:or|and)\b)([\w -]+)", noun):
        return f"die of {cause[1]}"
    return f"{'have' if noun.startswith((UNNAMED_EVENT, 'a ', 'an ', 'another ')) else 'experience'} {noun}"
