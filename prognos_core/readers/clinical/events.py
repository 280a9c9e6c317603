"""Which values of a status column mean the event, and which class is the one to predict."""

import re
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from prognos_core.data.errors import PrognosError, some
from prognos_core.data.levels import level_key
from prognos_core.readers.questions import Answer, Question
from prognos_core.readers.vocabulary import Names, endpoint_of

_YES, _NO = {"1", "yes", "true", "t"}, {"0", "no", "false", "female"}  # level_key spells F out
_DEAD = {"dead", "deceased", "died", "death", "expired"}
_DEAD_OF_DISEASE = {"dod", "deadofdisease", "diedofdisease"}
_RELAPSED = {"recurred/progressed", "recurred", "recurrence", "relapse", "relapsed", "progressed", "progression"}
_EVENTS = _DEAD | _DEAD_OF_DISEASE | _RELAPSED | {"event", "metastasis", "uncensored"}
_CENSORED = {"alive", "living", "censored", "censor", "diseasefree", "ned", "noevent", "losttofollowup"}
_CENSORED |= {f"{no}{word}" for no in ("no", "non") for word in ("recurrence", "relapse", "progression", "metastasis")}
_CENSORED |= {f"{word}free" for word in ("event", "relapse", "recurrence", "progression")}
_CENSORED |= {"notrecurred", "noevidenceofdisease"}
_REVERSED = Names(
    r"[a-z]*(?<!un)(cens|cnsr|censor(ed|ing|ship)?)|(is|still)?(alive|living)|surviv(ed|or|ing)|[a-z]*free$|"
    r"survival$|^no|ned"
)
_CENSORING = Names(r"[a-z]*(cens|cnsr|censor(ed|ing|ship)?)|survival$")  # in use both ways round
_DEATH_FLAG = Names(r"(is_)?(dead|died|death|deceased)(_event|_status)?|os_(event|status)", whole=True)
_CODE_FIRST = re.compile(r"(?<![\w.])(?P<code>\d)\s*[=:-]\s*(?P<word>[a-z][a-z /-]*)", re.I)
_WORD_FIRST = re.compile(r"(?P<word>[a-z][a-z-]*(?: [a-z]+)*)\s*[=:]\s*(?P<code>\d)\b", re.I)
_UNSIGNED = re.compile(r"[(\[,;/]\s*(?P<code>\d) (?P<word>[a-z][a-z -]*)", re.I)
_POSITIVE = _YES | _EVENTS | {"poor", "positive", "bad", "high", "highrisk", "case", "tumor", "tumour", "cancer"}
_POSITIVE |= {"responder", "resistant"}


def _word(level: str) -> str:
    return re.sub(r"^\d:|-(?=[a-z])", "", level_key(level))


class Evidence(NamedTuple):
    """The levels that seem to mean the event, and a sentence that says why."""

    events: list[str]
    reason: str


def says_dead(column: str, level: str) -> bool | None:
    """Whether a value says that the patient died; None if it says neither."""
    word = _word(level)
    if column in _DEATH_FLAG and word in _YES | _NO and not _stated_coding(column):
        return word in _YES
    dead, alive = (bool(re.search(words, word)) for words in ("dead|died|deceased", "alive|living"))
    if word.startswith("no") or (dead and alive):
        return None
    if dead or word in _DEAD | _DEAD_OF_DISEASE | {"doc"}:
        return True
    return False if alive or word in ("awd", "ned") else None


def endpoint_of_status(column: str, events: Sequence[str]) -> str:
    """'death' or 'relapse' by the words for the event, else by the column's name; empty if unknown."""
    kinds = {"death" if says_dead("", level) else "relapse" if _word(level) in _RELAPSED else "" for level in events}
    named = endpoint_of(column)
    return named if named == "relapse" or kinds <= {""} else kinds.pop() if len(kinds) == 1 else ""


def _meaning(column: str, text: str) -> bool | None:
    """Whether a value means the event; None unless that is plain."""
    word = _word(text)
    if word in _YES | _NO:
        return None if column in _REVERSED else word in _YES
    if word in _EVENTS | _CENSORED:
        return word in _EVENTS
    return False if says_dead("", text) is False and endpoint_of(column) != "relapse" else None


def _stated_coding(column: str) -> dict[str, bool]:
    """From a header such as 'Censor (alive=0; dead=1)', whether each code means the event."""
    matches = next(filter(None, (list(form.finditer(column)) for form in (_CODE_FIRST, _WORD_FIRST, _UNSIGNED))), [])
    title = column[: matches[0].start()] if matches else column
    coding = {}
    for match in matches:
        meanings = {_meaning(title, word) for word in re.split("/| or ", match["word"])}
        if len(meanings) == 1 and (meaning := meanings.pop()) is not None:
            coding[match["code"]] = meaning
    return coding


def _plain_events(column: str, levels: Sequence[str]) -> list[str] | None:
    """The events, if the header or the usual words give every level a meaning."""
    if coding := _stated_coding(column):
        other = not next(iter(coding.values())) if len(coding) == 1 and len(levels) == 2 else None
        meanings = [coding.get(level, other if coding.keys() <= set(levels) else None) for level in levels]
    else:
        meanings = [_meaning(column, level) for level in levels]
        # Beside a relapse, 'alive with disease' could be either.
        if any(map(_RELAPSED.__contains__, map(_word, levels))) and {*map(_word, levels)} - _EVENTS - _CENSORED - _NO:
            return None
    return None if None in meanings else [level for level, is_event in zip(levels, meanings, strict=True) if is_event]


def _likely_events(column: str, levels: Sequence[str]) -> Evidence | None:
    words = {_word(level): level for level in levels}
    if dead := [level for level in levels if says_dead("", level) or _word(level) in _EVENTS]:
        return Evidence(dead, f"By the words, it is {some(dead)}.")
    if len(levels) != 2 or column in _CENSORING:
        return None
    if column in _REVERSED and (no := _NO & words.keys()):
        return Evidence([level := words[no.pop()]], f"By the column's name, it is {level}.")
    if words.keys() == {"1", "2"} and column not in _REVERSED:
        return Evidence([words["2"]], "In R's coding it is 2, but 1 for dead is in use too.")
    return None


def event_answer(events: Sequence[str]) -> Answer:
    return Answer(" and ".join(events), event_value=events[0] if len(events) == 1 else events)


def misread_level(column: str, levels: Sequence[str], events: Sequence[str]) -> Evidence | None:
    """Where the chosen events go against the header or the words themselves."""
    plain = _plain_events(column, levels)
    if plain and _stated_coding(column) and not set(events) <= set(plain):
        return Evidence(plain, f"Its header says that the event is {some(plain)}.")
    if plain and all(_word(level) in _CENSORED for level in events):
        return Evidence(plain, "That word means that there was none.")
    for synonyms in (_DEAD, _RELAPSED):
        left = [level for level in levels if _word(level) in synonyms and level not in events]
        if left and any(_word(level) in synonyms for level in events):
            return Evidence([*events, *left], f"{some(left)} seems to mean the same, but would be censored.")
    return None


def find_level(levels: Sequence[str], value: str) -> str | None:
    """The level that the user means. Of '1:DECEASED', either half will do."""
    for spell in (str, level_key, _word, lambda text: text.partition(":")[0]):
        if len(found := [level for level in levels if spell(level) == spell(value)]) == 1:
            return found[0]
    return None


def _given_levels(levels: Sequence[str], given: Sequence[str]) -> dict[str, str | None]:
    whole = find_level(levels, ",".join(given))  # a value that holds a comma arrives in pieces
    return {value: find_level(levels, value) for value in ([whole] if whole else given)}


def competing_levels(column: str, levels: Sequence[str], given: Sequence[str]) -> list[str]:
    found = _given_levels(levels, given) if given else {}
    if lost := [value for value, level in found.items() if level is None]:
        message = f"Column '{column}' has no value '{lost[0]}' (`competing_value`); it has {some(levels, 10)}."
        raise PrognosError(message, "competing_value", levels)
    if found and set(found.values()) == set(levels):
        raise PrognosError(f"Every value of '{column}' would compete, and none be the event. Change `competing_value`.")
    return [level for level in found.values() if level]


def open_levels(column: str, levels: Sequence[str]) -> list[str]:
    """Those that do not plainly mean censoring."""
    return [level for level in levels if _meaning(column, level) is not False]


def _competing_answers(column: str, levels: Sequence[str]) -> list[Answer]:
    """Of three values, each way in which one can be the event and another compete."""
    ends = open_levels(column, levels)
    if len(levels) != 3 or len(ends) != 2:
        return []
    return [
        Answer(f"{event} is the event, {other} competes", event_value=event, competing_value=other)
        for event, other in permutations(ends)
    ]


def event_levels(
    column: str,
    levels: Sequence[str],
    given: Sequence[str] = (),
    witnessed: Evidence | None = None,
    competing: Sequence[str] = (),
) -> list[str]:
    """The levels that mean the event. Asks unless they are given, stated in the header or all usual words."""
    if both := [level for level in _given_levels(levels, given).values() if level in competing]:
        raise PrognosError(
            f"In '{column}', {both[0]} cannot both be the event and compete with it. Change `event_value` or "
            "`competing_value`."
        )
    levels = [level for level in levels if level not in competing]
    plain = _plain_events(column, levels)
    pairs = [] if competing else _competing_answers(column, levels)
    if given:
        found = _given_levels(levels, given)
        lost = [value for value, level in found.items() if level is None]
        no_events = {*map(_word, levels)} <= _NO | _CENSORED and {*map(_word, lost)} <= _YES | _EVENTS
        if not lost or (no_events and len(levels) == 1):
            return [level for level in found.values() if level]
        problem = f"Column '{column}' has no value '{lost[0]}'; it has {some(levels, 10)}."
    elif plain is not None:
        return plain
    else:
        problem = f"Which value of '{column}' means that the event happened? It has {some(levels, 10)}."
        if len(levels) > 2 and not competing:
            problem += " If another value rules the event out, as death from another cause does, it competes"
            problem += "." if pairs else " (`competing_value`)."
    evidence = witnessed or _likely_events(column, levels)
    options = [[level] for level in sorted(levels, key=lambda level: _meaning(column, level) is False)]
    options = [open_levels(column, levels), *options] if pairs else options
    answers = [*pairs, *(event_answer(option) for option in options if not evidence or option != evidence.events)]
    if evidence:
        answers.insert(0, event_answer(evidence.events))
        problem += f" {evidence.reason}"
    raise Question(problem, answers, bool(evidence))


def positive_level(levels: Sequence[str]) -> str:
    """Of two classes, the one that a model would usually predict."""
    likely = [
        level
        for level in levels
        if _word(level) in _POSITIVE or re.search(r"(^|[\W_])(poor|pos|positive|high)($|[\W_])|\+$", level, re.I)
    ]
    return likely[0] if len(likely) == 1 and {*levels} != {"1", "2"} else max(levels)
