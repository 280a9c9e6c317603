"""How a loaded cohort was set up, so that it can be changed: by its files, or else by what it holds."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from prognos_core.data.cohort import Cohort, FlowStep, Note, Origin
from prognos_core.data.sources.source import Upload
from prognos_core.readers.clinical.files import Files
from prognos_core.readers.clinical.levels import Column
from prognos_core.readers.clinical.subgroups import whole_moments
from prognos_core.readers.cohort import assemble
from prognos_core.readers.inputs import read_files
from prognos_core.readers.settings import DataSettings
from prognos_core.runtime.settings import split_list

OPTIONS = DataSettings.options()
SURVIVAL: tuple[str, ...]
SURVIVAL = ("time", "event", "event_value", "event_name", "time_unit", "horizon", "start", "censor_time", "date_order")
SURVIVAL += ("competing_value", "competing_name", "entry")
CLASS = ("label", "positive")
_COLUMNS = ("time", "event", "start", "censor_time", "entry", "label")
# What can still be chosen when the files are gone.
CHOICES = (*SURVIVAL, *CLASS, "covariates", "accept")


def _flags(origin: Origin) -> list[tuple[str, str, list[str]]]:
    """Each flag with its value, and the words that say so."""
    words, flags = iter(origin.arguments), []
    for word in words:
        flag, joined, value = word.partition("=")
        flags.append((flag, value, [word]) if joined else (flag, value := next(words, ""), [flag, value]))
    return flags


def given_values(origin: Origin) -> dict[str, Any]:
    """The data settings in a cohort's command, but for its files."""
    texts = {flag: value for flag, value, _ in _flags(origin)}
    return {
        name: split_list(texts[option.flag]) if option.many else option.kind(texts[option.flag])
        for name, option in OPTIONS.items()
        if option.flag in texts and option.kind is not Upload
    }


def with_values(origin: Origin, values: Mapping[str, Any]) -> Origin:
    changed = {OPTIONS[name].flag for name in values}
    kept = [word for flag, _, words in _flags(origin) if flag not in changed for word in words]
    return replace(origin, arguments=(*kept, *DataSettings(**values).arguments()))


def files_of(cohort: Cohort) -> Files:
    table = cohort.clinical.rename_axis("sample id")
    files = read_files(DataSettings(clinical=table, id_column="sample id"))
    columns = {name: Column(values) for name, values in cohort.clinical.items()}
    return replace(files, expression=cohort.expression, preparation=cohort.preparation, columns=columns, notes=())


def reassembled(cohort: Cohort, files: Files, settings: DataSettings) -> Cohort:
    """The same patients with another outcome or other covariates."""
    origin = with_values(cohort.origin, {name: getattr(settings.without_idle(), name) for name in CHOICES})
    new = assemble(files, settings, origin)
    notes = [note for note in cohort.notes if note.topic not in ("Outcome", "Covariates")]
    notes += [note for note in new.notes if note not in notes]
    lost = sum(step.excluded for step in cohort.flow if not step.reason.startswith("Not in the subgroup"))
    if lost and any(given_values(origin).get(name) != given_values(cohort.origin).get(name) for name in _COLUMNS):
        message = (
            f"The files are not in this project, so the {lost:,} samples that were excluded before stay out. "
            "The command, which reads the files, may include them."
        )
        notes.append(Note("Outcome", message, lost))
    return replace(
        new,
        notes=tuple(notes),
        flow=(*(cohort.flow or [FlowStep("Patients", 0, len(cohort))]), *new.flow[1:]),
        whole=cohort.whole if len(new) == len(cohort) else whole_moments(cohort),
        doubts=cohort.doubts | new.doubts,
    )
