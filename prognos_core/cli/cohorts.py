"""Which cohort, or cohorts, a command is about."""

import argparse
import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import NoReturn

from prognos_core.cli.flags import add_flags, read_flags
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.errors import PrognosError
from prognos_core.readers.clinical.subgroups import subgroup
from prognos_core.readers.cohort import load_cohort
from prognos_core.readers.reopening import CHOICES, files_of, reassembled, with_values
from prognos_core.readers.settings import DataSettings
from prognos_core.readers.several.settings import CohortSettings, SeveralSettings
from prognos_core.store.cohort_file import load_cohorts, read_cohort


class _QuotedFlags(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise PrognosError(f"In the quotes after `cohort`: {message}. They may hold one cohort's data flags.")


def _refuse_data(data: DataSettings, remedy: str, but: Sequence[str] = ()) -> None:
    if given := [name for name, value in data if name not in but and value != data.options()[name].default]:
        raise PrognosError(f"`{given[0]}` does not go with `cohort`, which is set up already. {remedy}")


def one_cohort(named: CohortSettings, data: DataSettings) -> Cohort:
    """One that is set up already can still be given a subgroup, or a whole new outcome with its covariates."""
    if not named.cohort:
        return load_cohort(data)
    if len(named.cohort) > 1:
        raise PrognosError("This command takes one cohort. Run it for each, or see 'prognos pool'.")
    chosen = CHOICES if data.time or data.label else ("event_name",)
    _refuse_data(data, "Inspect the data again with it.", but=(*chosen, "where"))
    cohort = _named(str(named.cohort[0]))
    if data.time or data.label:
        data.refuse_idle()
        anew = reassembled(cohort, files_of(cohort), data.replace(where=()))
        cohort = replace(anew, name=cohort.name, labels=cohort.labels)
    elif data.event_name:
        origin = with_values(cohort.origin, {"event_name": data.event_name})
        cohort = replace(cohort.renamed(event=data.event_name), origin=origin)
    return subgroup(cohort, data.where) if data.where else cohort


def _named(text: str) -> Cohort:
    if not text.startswith("--"):
        return read_cohort(text)
    parser = _QuotedFlags(add_help=False, allow_abbrev=False)
    for settings in (DataSettings, CohortSettings):
        add_flags(parser, "data", settings, "")
    try:
        words = shlex.split(text)
    except ValueError as error:
        parser.error(str(error).lower())
    arguments = parser.parse_args(words)
    return one_cohort(read_flags(arguments, CohortSettings), read_flags(arguments, DataSettings))


def several_cohorts(named: SeveralSettings, data: DataSettings) -> Cohorts:
    named.refuse_idle()
    if named.cohort_column:
        if len(named.cohort) > 1:
            raise PrognosError("`cohort_column` splits one table. Give either that, or `cohort` for each cohort.")
        return load_cohorts(one_cohort(named, data), named.cohort_column)
    if len(named.cohort) < 2:
        raise PrognosError("This needs two or more cohorts. Name each with `cohort`, or split one by `cohort_column`.")
    remedy = "For a subgroup of every cohort, use `only`." if data.where else "Inspect that cohort again with it."
    _refuse_data(data, remedy)
    names = named.cohort_names
    if names and not len(names) == len(set(names)) == len(named.cohort):
        raise PrognosError(f"`cohort_names` needs {len(named.cohort)} different names, one for each cohort.")
    sources = [_named(text) if text.startswith("--") else text for text in map(str, named.cohort)]
    return load_cohorts(dict(zip(names, sources, strict=True)) if names else sources)


def names_several(words: Sequence[str]) -> bool:
    flags = [word.partition("=")[0] for word in words]
    return flags.count("--cohort") > 1 or "--cohort-column" in flags
