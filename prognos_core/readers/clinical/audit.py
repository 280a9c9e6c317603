"""A survival outcome, checked against everything else in its table."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd

from prognos_core.data.errors import counted, some
from prognos_core.data.event_names import event_noun
from prognos_core.data.outcome import DAYS_IN
from prognos_core.readers import vocabulary as names
from prognos_core.readers.clinical.dates import days_of, today
from prognos_core.readers.clinical.events import Evidence, endpoint_of_status, event_answer, misread_level, says_dead
from prognos_core.readers.clinical.files import Files
from prognos_core.readers.clinical.levels import as_text
from prognos_core.readers.files.cells import is_word
from prognos_core.readers.questions import Answer, Question, as_it_is, patients
from prognos_core.readers.settings import DataSettings

_LONGEST_YEARS = 60
_NO_CAUSE = names.Names(r"^(no|not|none|nil)|alive|living|censored")
_AT_SOME_TIME = names.Names(r"at|\d*(y|yrs?|years?|months?|days?)|father|mother|family|relative")


@dataclass(frozen=True, eq=False)
class FollowUp:
    """A survival outcome as it was read, before anyone is excluded."""

    time_name: str
    event_name: str
    censor_name: str | None
    start_name: str | None
    events: list[str]
    status: pd.Series
    time: pd.Series
    unit: str
    competing: list[str] = field(default_factory=list)
    entry: pd.Series | None = None

    @property
    def event(self) -> pd.Series:
        return self.status.isin(self.events)

    @property
    def competed(self) -> pd.Series:
        return self.status.isin(self.competing)

    @property
    def censored(self) -> pd.Series:
        """Without the event, which includes those with a competing one."""
        return self.status.notna() & ~self.event


def _excess(flag: pd.Series, group: pd.Series, others: pd.Series) -> float:
    """How much more often `flag` holds in the group than in the others; 0 if chance could do that (p > 0.01)."""
    if not group.any() or not others.any():
        return 0.0
    excess, share = flag[group].mean() - flag[others].mean(), flag[group | others].mean()
    return excess if excess**2 > 2.58**2 * share * (1 - share) * (1 / group.sum() + 1 / others.sum()) else 0.0


def _witnesses(files: Files, event_name: str) -> Iterator[tuple[str, pd.Series, pd.Series]]:
    """The other columns that tell of death, each with whom it calls dead and whom alive."""
    nobody = pd.Series(False, files.clinical.index)
    for name, values in files.clinical.items():
        if name == event_name:
            continue
        if names.is_time_of_death(name) and (values.dtype == float or files.dated(name)):
            dead = values.notna() & (values != 0)
            if values.nunique() > 2:
                yield name, dead, nobody
                continue
        if values.nunique() <= 10 and name not in _AT_SOME_TIME:
            said = as_text(values).map({level: says_dead(name, level) for level in files.levels(name)})
            if said.notna().any():
                yield name, said.eq(True), said.eq(False)
                continue
        if names.is_cause_of_death(name) and values.dtype != float and name not in _AT_SOME_TIME:
            causes = [level for level in files.levels(name) if level not in _NO_CAUSE and is_word(level)]
            yield name, values.isin(causes), nobody


def witnessed_events(files: Files, event_name: str) -> Evidence | None:
    """Of a status with two values, the one that another column ties to death."""
    if len(levels := files.levels(event_name)) != 2:
        return None
    status = as_text(files.clinical[event_name])
    for name, dead, alive in _witnesses(files, event_name):
        told = (dead | alive) | (not alive.any())  # a date of death is silent on the living
        for level, other in (levels, levels[::-1]):
            own, others = told & (status == level), told & (status == other)
            if _excess(dead, own, others) >= 0.5:
                reason = (
                    f"By column '{name}', {dead[own].sum():,} of the {own.sum():,} patients with {level} died "
                    f"({some(dead.index[dead & own], 3)}), and {dead[others].sum():,} of the {others.sum():,} "
                    f"with {other}."
                )
                return Evidence([level], reason)
    return None


def _coding(files: Files, read: FollowUp) -> Question | None:
    levels = [level for level in files.levels(read.event_name) if level not in read.competing]
    witnessed = None if read.competing else witnessed_events(files, read.event_name)
    evidence = misread_level(read.event_name, levels, read.events) or witnessed
    if not evidence or set(evidence.events) == set(read.events):
        return None
    problem = f"In '{read.event_name}', {some(read.events)} would count as the event. {evidence.reason}"
    return Question(problem, [event_answer(evidence.events), as_it_is("coding")], True)


def _contradictions(files: Files, read: FollowUp) -> Question | None:
    levels = files.levels(read.event_name)
    if endpoint_of_status(read.event_name, read.events) != "death":
        return None
    # Where only deaths from the disease count, the censored may well be dead.
    overall = event_noun(read.event_name) == "death" and len(levels) == 2 and not read.competing
    living = read.censored & (read.status.isin([v for v in levels if says_dead("", v) is False]) | overall)
    for name, dead, alive in _witnesses(files, read.event_name):
        if not alive.any() and dead[living].mean() > 0.5:
            continue  # a follow-up time, whatever its name
        if (clash := (living & dead) | (read.event & alive)).any():
            sample, cells = clash.idxmax(), files.joined.frame
            problem = (
                f"Columns '{read.event_name}' and '{name}' contradict each other on who died, for {patients(clash)}. "
                f"{sample} has '{cells.at[sample, read.event_name]}' and '{cells.at[sample, name]}'. Correct the "
                "file, or choose the column to trust."
            )
            answers = [Answer(f"Use '{name}'", event=name)] if alive.any() else []
            return Question(problem, [as_it_is("contradictions", f"Trust '{read.event_name}'"), *answers])
    return None


def _partners(files: Files, name: str, used: str, is_time: bool) -> list[str]:
    """The columns that are named as the time, or the status, of `name`, and do not merely repeat `used`."""
    stem, own = names.stem(name), files.clinical[used]
    if not stem or stem == names.stem(used):
        return []

    def fits(values: pd.Series) -> bool:
        if is_time:
            timed = values.name in names.TIME and values.dtype == own.dtype == float and values.nunique() > 4
            return timed and values.corr(own, method="spearman") < 0.9999
        pairs = pd.DataFrame({"own": own, "other": values}).dropna().drop_duplicates()
        return values.name in names.EVENT and values.nunique() <= 4 and len(pairs) > own.nunique()

    alike = [other for other in files.columns if other not in (name, used) and names.stem(other) == stem]
    return [other for other in alike if fits(files.clinical[other])]


def _endpoints(files: Files, read: FollowUp) -> Question | None:
    time, event = read.time_name, read.event_name
    kinds = names.endpoint_of(time), endpoint_of_status(event, read.events)
    if kinds == ("death", "death") or time in names.LAST_SEEN:
        return None  # death from any cause and from the disease share one time
    answers = [Answer(f"Take the time from '{name}'", time=name) for name in _partners(files, event, time, True)]
    answers += [Answer(f"Take the status from '{name}'", event=name) for name in _partners(files, time, event, False)]
    if not answers and (not all(kinds) or kinds[0] == kinds[1]):
        return None
    problem = f"The time '{time}' and the status '{event}' seem to belong to different endpoints."
    return Question(problem, [*answers, as_it_is("endpoints", "They belong together")])


def _later_news(files: Files, read: FollowUp, settings: DataSettings) -> Question | None:
    """Follow-up that ends before the death, or for most of the living before they were last seen."""
    time, dated = read.time_name, read.start_name is not None
    if not dated and time not in names.LAST_SEEN:
        return None
    of_death = endpoint_of_status(read.event_name, read.events) == "death"
    for name in files.columns:
        if name in (time, read.censor_name, read.start_name):
            continue
        if of_death and names.is_time_of_death(name) and not names.is_time_of_death(time):
            group, least = read.event, 0.0
            answer = Answer(f"Use '{name}', or else '{time}'", time=name, censor_time=read.censor_name or time)
        elif dated and name in names.LAST_SEEN and not read.censor_name and time not in names.LAST_SEEN:
            group, least, answer = read.censored, 0.5, Answer(f"Use '{name}'", time=name)
        else:
            continue
        if dated and files.dated(name):
            other, own = days_of(files.joined, [name, time, str(read.start_name)], settings, strict=False)[:2]
        elif not dated and files.clinical[name].dtype == float and names.time_unit_of(name) == names.time_unit_of(time):
            other, own = files.clinical[name], files.clinical[time]
        else:
            continue
        if (later := group & (other > own)).sum() > least * group.sum():
            problem = f"Follow-up would end at '{time}', but '{name}' is later for {patients(later)}."
            return Question(problem, [answer, as_it_is("end")], True)
    return None


def _exclusions(read: FollowUp) -> Question | None:
    lost, answers = ~(read.time >= 0), [as_it_is("exclusions", "Exclude them all the same")]
    sides = [(read.censored, "without the event"), (read.event, "with the event")]
    for ((group, own), (others, theirs)), bias in zip((sides, sides[::-1]), ("poor", "good"), strict=True):
        count = int(lost[group].sum())
        most = 2 * count > group.sum() and not lost[others].any()
        if count >= 3 and (most or _excess(lost, group, others) >= 0.1):
            columns = " or ".join(f"'{name}'" for name in (read.time_name, read.censor_name) if name)
            problem = (
                f"{count:,} of the {group.sum():,} patients {own} ({some(lost.index[lost & group], 4)}) have no usable "
                f"time in {columns}, against {lost[others].sum():,} of the {others.sum():,} {theirs}. Without them, "
                f"survival would look too {bias}. Add their times to the file, or choose other columns."
            )
            return Question(problem, answers)
    if (blank := read.status.isna() & ~lost).sum() > max(3, read.censored.sum(), len(blank) / 5):
        problem = (
            f"Column '{read.event_name}' is empty for {patients(blank)} who have a time, and only "
            f"{read.censored.sum():,} are censored. If empty means no event, survival would look too poor without "
            "them: fill in their status."
        )
        return Question(problem, answers)
    return None


def _impossible(files: Files, read: FollowUp, settings: DataSettings) -> Question | None:
    time, answers = read.time, []
    longest = _LONGEST_YEARS * DAYS_IN["years"]
    source = f"from '{read.start_name}' to '{read.time_name}'" if read.start_name else f"in '{read.time_name}'"
    if (beyond := (time if read.entry is None else time - read.entry) * DAYS_IN.get(read.unit, 1) > longest).any():
        problem = (
            f"Follow-up {source} is over {_LONGEST_YEARS} years for {patients(beyond)}: up to "
            f"{time.max():,.0f} {read.unit or 'days, at the least'}."
        )
        units = [] if read.start_name else [unit for unit, days in DAYS_IN.items() if time.max() * days <= longest]
        answers = [Answer(f"The times are {unit}", time_unit=unit) for unit in units]
    elif (zero := read.censored & (time == 0)).sum() > max(4, read.censored.sum() / 2):
        problem = f"Follow-up {source} is 0 for most who had no event: {patients(zero)}. Add their times to the file."
    elif read.start_name:
        start = days_of(files.joined, [read.start_name, read.time_name], settings)[0]
        if not (future := start + time * DAYS_IN[read.unit] > today() + 1).any():
            return None
        problem = f"Follow-up {source} ends in the future for {patients(future)}. Correct the dates."
    elif time.count() >= 10 and time.dropna().between(1950, today() / DAYS_IN["years"] + 1).all() and time.std() > 1:
        problem = f"The times {source} run from {time.min():g} to {time.max():g}, like calendar years."
    else:
        return None
    return Question(problem, [*answers, as_it_is("follow-up")])


def _entry(read: FollowUp, settings: DataSettings) -> Question | None:
    """To leave out many who 'end before they enter' would keep only the long survivors."""
    if read.entry is None or (early := read.entry > read.time).sum() < max(2, len(early) / 50):
        return None
    problem = (
        f"Follow-up in '{read.time_name}' ends before the entry in '{settings.entry}' for {patients(early)}. Both must "
        "count from the same start, in one unit. If the time counts from entry, add the entry to it in the file."
    )
    return Question(problem, [as_it_is("entry", "Exclude them")])


def _no_events(read: FollowUp) -> Question | None:
    if read.event.any() or read.censored.sum() < 10:
        return None
    problem = (
        f"By column '{read.event_name}', none of {counted(int(read.censored.sum()), 'patient')} had the event, so "
        "nothing can be learned about survival. Check that it is the right column."
    )
    return Question(problem, [as_it_is("no-events")])


def audit_status(files: Files, read: FollowUp, settings: DataSettings) -> None:
    """Raises the first question that the user has not answered. This half needs no times."""
    _ask(settings, _coding(files, read), _endpoints(files, read), _contradictions(files, read), _no_events(read))


def audit_times(files: Files, read: FollowUp, settings: DataSettings) -> None:
    _ask(settings, _entry(read, settings))
    _ask(settings, _later_news(files, read, settings), _impossible(files, read, settings), _exclusions(read))


def _ask(settings: DataSettings, *questions: Question | None) -> None:
    for question in filter(None, questions):
        if not any(answer.values.get("accept") in settings.accept for answer in question.answers):
            raise question
