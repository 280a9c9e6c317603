"""The outcome from the clinical columns, and the checks on covariates against it."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import pandas as pd

from prognos_core.data.cohort import Note
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.outcome import DAYS_IN, Classes, Outcome, Survival
from prognos_core.readers import vocabulary as names
from prognos_core.readers.clinical.audit import FollowUp, audit_status, audit_times, witnessed_events
from prognos_core.readers.clinical.dates import date_order, days_of
from prognos_core.readers.clinical.doubts import Reviewed
from prognos_core.readers.clinical.events import competing_levels, event_levels, find_level, open_levels, positive_level
from prognos_core.readers.clinical.files import Files
from prognos_core.readers.clinical.levels import as_text
from prognos_core.readers.questions import Answer, Question
from prognos_core.readers.settings import DataSettings


@dataclass
class Reading:
    """An outcome for every sample, and who must be excluded and why."""

    outcome: Outcome | None = None
    unusable: dict[str, pd.Series] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)


def _start_column(files: Files, ends: list[str], settings: DataSettings) -> str:
    if settings.start:
        return files.find(settings.start, "start")
    dates = [name for name in files.columns if name not in ends and name not in names.BIRTH and files.dated(name)]
    likely = [name for name in dates if name in names.START and not names.endpoint_of(name)]
    if len(likely) == 1:
        return likely[0]
    if not dates:
        raise PrognosError(
            f"Column '{ends[0]}' holds dates. Add a column with the date on which follow-up starts (`start`).", "start"
        )
    answers = [Answer(name, start=name) for name in dict.fromkeys(likely + dates)]
    raise Question(f"Column '{ends[0]}' holds dates. On which date does follow-up start?", answers)


def _filling_columns(files: Files, time: str, group: pd.Series) -> list[str] | None:
    """If `time` is mostly empty or 0 in this group alone, the columns of its kind that have values there."""
    gaps = files.clinical[time].isna() | (files.clinical[time] == 0)
    if not group.any() or gaps[group].mean() <= 0.5 or gaps[~group].all():
        return None
    dated = files.dated(time)
    return [
        name
        for name, values in files.clinical.items()
        if name != time
        and values[group & gaps].notna().any()
        and (files.dated(name) if dated else values.dtype == float)
    ]


def _censor_column(files: Files, time: str, censored: pd.Series, settings: DataSettings) -> str | None:
    """Days to death are empty for the living. To exclude them all would leave only deaths."""
    if settings.censor_time:
        return files.find(settings.censor_time, "censor_time")
    if (filling := _filling_columns(files, time, censored)) is None:
        return None
    likely = [n for n in filling if n in names.LAST_SEEN and names.time_unit_of(n) == names.time_unit_of(time)]
    if len(likely) == 1:
        return likely[0]
    if not likely and (censored.sum() < 3 or files.clinical[time][censored].notna().any()):
        return None
    remedy = "Name their last follow-up with `censor_time`; without them, survival would look far too poor."
    columns = list(dict.fromkeys(likely + [name for name in filling if name != settings.event]))
    raise PrognosError(f"Column '{time}' is empty for patients without the event. {remedy}", "censor_time", columns)


def _check_event_times(files: Files, time: str, event: pd.Series) -> None:
    """The converse: days to last follow-up are often empty for the dead."""
    filling = _filling_columns(files, time, event) or []
    likely = [name for name in filling if name in names.EVENT and files.clinical[name][~event].isna().mean() > 0.5]
    if likely:
        problem = f"Column '{time}' is empty for most patients with the event, whose times seem to be in '{likely[0]}'."
        raise PrognosError(f"{problem} Name that as `time`, and '{time}' as `censor_time`.", "time", likely)


def _listed(levels: list[str], one: str, several: str) -> str:
    if not levels:
        return f"no value is {one}"
    return f"{levels[0]} is {one}" if len(levels) == 1 else f"{some(levels[:-1], 8)} and {levels[-1]} are {several}"


def _sentence(read: FollowUp, levels: list[str]) -> str:
    """The whole definition of the outcome, for a person to check."""
    time = f"runs from '{read.start_name}' to" if read.start_name else "is"
    fallback = f", or else '{read.censor_name}'" if read.censor_name else ""
    rest = [level for level in levels if level not in (*read.events, *read.competing)]
    censored = _listed(rest, "censored", "censored")
    if read.competing:
        censored = f"{_listed(read.competing, 'a competing event', 'competing events')}; {censored}"
    elif len(rest) > 1 and open_levels(read.event_name, rest):
        censored += ". If one of those rules the event out, risks are overstated until it is named as `competing_value`"
    return (
        f"Follow-up {time} '{read.time_name}'{fallback}{f', in {read.unit}' if read.unit else ''}. In "
        f"'{read.event_name}', {_listed(read.events, 'the event', 'events')}; {censored}."
    )


def understood(files: Files, settings: DataSettings) -> dict[str, object]:
    """The settings of a survival outcome that the data imply, as far as they go without a question."""
    found: dict[str, object] = {}
    with suppress(PrognosError):
        event = files.find(settings.event or "", "event")
        if levels := files.levels(event):
            competing = competing_levels(event, levels, settings.competing_value)
            found["event_value"] = events = event_levels(event, levels, settings.event_value, None, competing)
            status = as_text(files.clinical[event])
            time = files.find(settings.time or "", "time")
            found["censor_time"] = _censor_column(files, time, status.notna() & ~status.isin(events), settings)
    with suppress(PrognosError):
        ends = [str(name) for name in (files.find(settings.time or "", "time"), found.get("censor_time")) if name]
        if files.dated(ends[0]):
            found["start"] = start = _start_column(files, ends, settings)
            found["date_order"] = date_order(files.joined, [start, *ends], settings.date_order)
    return found


def _status(files: Files, settings: DataSettings, time_name: str, event_name: str) -> FollowUp:
    """Who had the event; the times are still to be read."""
    if time_name == event_name:
        raise PrognosError(f"'{time_name}' cannot be both the time and the event. Change `time` or `event`.")
    status, levels = as_text(files.clinical[event_name]), files.levels(event_name)
    if not levels:
        raise PrognosError(f"Column '{event_name}' is empty for these samples. Choose another with `event`.")
    competing = competing_levels(event_name, levels, settings.competing_value)
    witnessed = None if competing else witnessed_events(files, event_name)
    events = event_levels(event_name, levels, settings.event_value, witnessed, competing)
    blank = status.isna() & files.clinical[time_name].notna()
    if {*events, *competing} == set(levels) and blank.sum() >= max(2, len(blank) / 10):
        raise PrognosError(
            f"Column '{event_name}' marks only events, and is empty for {blank.sum():,} patients with a follow-up "
            f"time ({some(blank.index[blank], 3)}). Without them, survival would look far too poor. Write 0 for "
            "those who had no event, and delete the time of those whose status is unknown.",
        )
    return FollowUp(time_name, event_name, None, None, events, status, files.clinical[time_name], "", competing)


def _with_times(reviewed: Reviewed, settings: DataSettings, read: FollowUp) -> tuple[FollowUp, list[Note]]:
    files, time_name, notes = reviewed.files, read.time_name, []
    _check_event_times(files, time_name, read.event)
    ends = [time_name]
    if fallback := _censor_column(files, time_name, read.censored, settings):
        ends.append(reviewed.use(fallback, "censor_time"))
    unit, start = str(settings.time_unit), None
    if settings.start or files.dated(time_name):
        start = reviewed.use(_start_column(files, ends, settings), "start")
        unit = "days" if unit in ("auto", "unknown") else unit
        first, *days = days_of(files.joined, [start, *ends], settings)
        times = [(day - first) / DAYS_IN[unit] for day in days]
        if settings.date_order == "half-swapped":
            notes.append(Note("Clinical", "Day and month were swapped back where a spreadsheet had swapped them."))
    else:
        times = [reviewed.numbers(name) for name in ends]
    time = times[0]
    if fallback:
        empty = ~read.event & (time.fillna(0) == 0) & times[1].notna()
        time = time.mask(empty, times[1])
        notes.append(
            Note("Clinical", f"Patients without the event take their time from '{fallback}'.", int(empty.sum()))
        )
    if zeros := int((time == 0).sum()):
        notes.append(Note("Clinical", "Patients with a follow-up of zero were kept.", zeros))
    named_unit = names.time_unit_of(time_name) or names.time_unit_of(files.columns[time_name].unit)
    unit = {"auto": named_unit, "unknown": ""}.get(unit, unit)
    return replace(read, censor_name=fallback, start_name=start, time=time, unit=unit), notes


def _with_entry(reviewed: Reviewed, settings: DataSettings, read: FollowUp) -> tuple[FollowUp, list[Note]]:
    if not settings.entry:
        return read, []
    files, name = reviewed.files, reviewed.use(settings.entry, "entry")
    if name in (read.time_name, read.event_name, read.censor_name):
        raise PrognosError(f"'{name}' cannot be both the entry and the end of follow-up. Change `entry`.")
    if files.dated(name):
        if not read.start_name:
            raise PrognosError(
                f"Column '{name}' (`entry`) holds dates, but '{read.time_name}' does not. Give both as times since "
                "the start, or both as dates with `start`."
            )
        first, day, _ = days_of(files.joined, [read.start_name, name, read.time_name], settings)
        entry = (day - first) / DAYS_IN[read.unit]
    else:
        entry, own = reviewed.numbers(name), names.time_unit_of(name) or names.time_unit_of(files.columns[name].unit)
        if own and read.unit and own != read.unit:
            entry = entry * DAYS_IN[own] / DAYS_IN[read.unit]
    notes = [Note("Outcome", f"Patients are at risk only after their entry in '{name}'.", int((entry > 0).sum()))]
    if before := int((entry < 0).sum()):
        notes.append(Note("Clinical", "Patients who entered before the start are at risk from the start.", before))
    return replace(read, entry=entry.clip(lower=0)), notes


def _survival(reviewed: Reviewed, settings: DataSettings, time_name: str, event_name: str) -> Reading:
    files = reviewed.files
    read = _status(files, settings, time_name, event_name)
    audit_status(files, read, settings)
    read, notes = _with_times(reviewed, settings, read)
    read, entry_notes = _with_entry(reviewed, settings, read)
    audit_times(files, read, settings)
    time, name = read.time, settings.event_name or event_name
    used = tuple(filter(None, (time_name, read.censor_name, read.start_name, event_name)))
    outcome = Survival(time.to_numpy(float) + 0.0, read.event.to_numpy(bool), name, read.unit, settings.horizon, used)
    unusable = {"No follow-up time": time.isna(), "Negative follow-up time": time < 0}
    unusable["No event status"] = read.status.isna()
    if read.competing:
        causes = outcome.event + 2 * read.competed.to_numpy(int)
        outcome = replace(outcome, causes=causes, competing_name=settings.competing_name or "")
    if (entry := read.entry) is not None:
        unusable |= {"No entry time": entry.isna(), "No follow-up after entry": (entry > 0) & (entry >= time)}
        outcome = replace(outcome, entry=entry.to_numpy(float) + 0.0)
    sentence = Note("Outcome", _sentence(read, files.levels(event_name)))
    return Reading(outcome, unusable, [sentence, *entry_notes, *notes])


def _classes(files: Files, settings: DataSettings, name: str) -> Reading:
    labels, levels = as_text(files.clinical[name]), files.levels(name)
    positive, notes = None, []
    if settings.positive is not None:
        if (positive := find_level(levels, settings.positive)) is None:
            message = f"Column '{name}' has no value '{settings.positive}' (`positive`); it has {some(levels, 10)}."
            raise PrognosError(message, "positive", levels)
    elif len(levels) == 2:
        positive = positive_level(levels)
        notes.append(Note("Outcome", f"Models predict {name} = {positive}. To change this, use `positive`."))
    outcome = Classes(labels.to_numpy().astype(str), name, positive)
    return Reading(outcome, {"No class": labels.isna()}, notes)


def read_outcome(reviewed: Reviewed, settings: DataSettings) -> Reading:
    files = reviewed.files
    if settings.label and (settings.time or settings.event):
        raise PrognosError("Choose one outcome: `time` with `event`, or `label`.")
    if settings.label:
        return _classes(files, settings, reviewed.use(settings.label, "label"))
    if settings.time and settings.event:
        return _survival(reviewed, settings, reviewed.use(settings.time, "time"), reviewed.use(settings.event, "event"))
    if settings.time or settings.event:
        lacking = "event" if settings.time else "time"
        message = f"Survival needs both `time` and `event`. Name the {lacking} column: {some(files.clinical, 12)}."
        raise PrognosError(message, lacking, list(files.clinical))
    return Reading()


def check_horizon(outcome: Outcome | None) -> None:
    if isinstance(outcome, Survival) and outcome.chosen_horizon is not None:
        last = float(outcome.time.max())
        if not 0 < outcome.chosen_horizon < last:
            usual = Survival(outcome.time, outcome.event, unit=outcome.unit).horizon
            raise PrognosError(
                f"The horizon, {outcome.at()}, is not within follow-up, which ends at {outcome.at(last)}. "
                f"Choose a horizon above 0 and before that, such as `horizon={usual:g}`.",
                "horizon",
            )
