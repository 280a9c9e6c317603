"""Which values of a status column mean the event, and which class is the one to predict."""

import re
from collections.abc import Sequence

from prognos_core.data.errors import PrognosError, some
from prognos_core.readers.levels import level_key
from prognos_core.readers.vocabulary import Names

_YES, _NO = {"1", "yes", "true", "t"}, {"0", "no", "false", "female"}  # level_key spells F out
_EVENTS = {"dead", "deceased", "died", "death", "dod", "deadofdisease", "diedofdisease", "event", "expired"}
_EVENTS |= {"recurred/progressed", "recurred", "recurrence", "relapse", "relapsed", "progressed", "progression"}
_EVENTS |= {"metastasis", "uncensored"}
_CENSORED = {"alive", "living", "censored", "censor", "diseasefree", "ned", "noevent", "losttofollowup"}
_CENSORED |= {f"{no}{word}" for no in ("no", "non") for word in ("recurrence", "relapse", "progression", "metastasis")}
_CENSORED |= {f"{word}free" for word in ("event", "relapse", "recurrence", "progression")}
_CENSORED |= {"notrecurred", "noevidenceofdisease"}
_REVERSED = Names(
    r"[a-z]*(?<!un)(cens|cnsr|censor(ed|ing|ship)?)|(is|still)?(alive|living)|surviv(ed|or|ing)|[a-z]*free$|"
    r"^survival$|^no|ned"
)
_POSITIVE = _YES | _EVENTS | {"poor", "positive", "bad", "high", "highrisk", "case", "tumor", "tumour", "cancer"}
_POSITIVE |= {"responder", "resistant"}


def _word(level: str) -> str:
    return re.sub(r"^\d:|-(?=[a-z])", "", level_key(level))


def _proposed(column: str, levels: Sequence[str]) -> list[str]:
    """The levels, the likeliest to be the event first."""
    words = {_word(level) for level in levels}
    likely = _NO if column in _REVERSED and words <= _YES | _NO else _YES if "0" in words else _YES - {"1"} | {"2"}

    def rank(level: str) -> tuple[bool, bool, bool, str]:
        word = _word(level)
        unlikely = word in _CENSORED or bool(re.search("alive|free|^no", word))
        return not (word in likely | _EVENTS or level.startswith("1:")), unlikely, word in _NO, level

    return sorted(levels, key=rank)


def find_level(levels: Sequence[str], value: str) -> str | None:
    """The level that the user means. Of '1:DECEASED', either half will do."""
    for spell in (str, level_key, _word, lambda text: text.partition(":")[0]):
        if len(found := [level for level in levels if spell(level) == spell(value)]) == 1:
            return found[0]
    return None


def event_levels(column: str, levels: Sequence[str], given: Sequence[str] = ()) -> list[str]:
    """The levels that mean the event. Asks unless they are given or all are usual words."""
    words = {level: _word(level) for level in levels}
    if given:
        whole = find_level(levels, ",".join(given))  # a value that holds a comma arrives in pieces
        found = {value: find_level(levels, value) for value in ([whole] if whole else given)}
        lost = [value for value, level in found.items() if level is None]
        no_events = set(words.values()) <= _NO | _CENSORED and {_word(v) for v in lost} <= _YES | _EVENTS
        if not lost or (no_events and len(levels) == 1):
            return [level for level in found.values() if level]
        problem = f"Column '{column}' has no value '{lost[0]}'; it has {some(levels, 10)}."
    else:
        usual = set(words.values()) <= _YES | _NO | _EVENTS | _CENSORED
        if usual and not (column in _REVERSED and set(words.values()) & (_YES | _NO)):
            return [level for level, word in words.items() if word in _YES | _EVENTS]
        problem = f"Which value of '{column}' means that the event happened? It has {some(levels, 10)}."
    proposed = _proposed(column, levels)
    raise PrognosError(f"{problem} Say so with --event-value; the likeliest is {proposed[0]}.", "event_value", proposed)


def positive_level(levels: Sequence[str]) -> str:
    """Of two classes, the one that a model would usually predict."""
    likely = [
        level
        for level in levels
        if _word(level) in _POSITIVE or re.search(r"(^|[\W_])(poor|pos|positive|high)($|[\W_])|\+$", level, re.I)
    ]
    return likely[0] if len(likely) == 1 and {*levels} != {"1", "2"} else max(levels)
