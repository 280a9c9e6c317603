"""A cohort exactly as it was understood, in the folder that `inspect` writes; and reading cohorts by name."""

import json
import os
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from prognos_core.data.cohort import Cohort, Origin
from prognos_core.data.cohorts import MOST_COHORTS, Cohorts
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.sources.source import Source, Upload, source_digest, source_name
from prognos_core.readers.cohort import load_cohort
from prognos_core.readers.examples import EXAMPLES
from prognos_core.readers.files.archives import contents, is_download
from prognos_core.readers.several.splitting import split_cohort
from prognos_core.runtime.progress import report
from prognos_core.runtime.settings import join_list
from prognos_core.store.archive import Format, refusing
from prognos_core.store.codec import KINDS, Codec, check_types
from prognos_core.store.disk import RECORD
from prognos_core.store.names import stored_class
from prognos_core.store.tables import TABLE_KINDS

SUFFIX = ".prognos-cohort"
COHORT_FILE = f"cohort{SUFFIX}"
NOTICE = "This file holds patient data: sample ids, expression, clinical values and outcomes. It is not encrypted."
_FORMAT = Format("Prognos cohort", NOTICE, 8_000_000_000, 500_000_000)
_PARTS = ("Cohort", "Classes", "FlowStep", "Note", "Origin", "Preparation", "Survival")
_CODEC = Codec(_FORMAT, _PARTS, KINDS | TABLE_KINDS)


def cohort_bytes(cohort: Cohort) -> bytes:
    return _CODEC.dump(cohort)


def check_cohort(cohort: Cohort) -> None:
    """Raises unless a cohort from a file is whole."""
    cohort.take(np.ones(len(cohort), bool)).describe()
    aligned = cohort.samples.equals(cohort.clinical.index) and set(cohort.covariates) <= set(cohort.clinical)
    if not (aligned and cohort.digest and (cohort.expression.dtypes == np.float64).all()):
        raise ValueError("a cohort's parts disagree")


def _refuse_edits(name: str, files: Mapping[str, Source]) -> None:
    """The tables are not what is read, so a change to them would be lost without a word."""
    if (record := files.get(RECORD)) is None:
        return
    try:
        written = dict(json.loads(record.content if isinstance(record, Upload) else Path(record).read_bytes())["files"])
    except ValueError, LookupError, TypeError:
        return
    tables = [table for table in ("clinical.tsv", "expression.tsv") if table in files and table in written]
    if edited := [table for table in tables if source_digest(files[table]) != written[table]]:
        raise PrognosError(
            f"In {name}, {some(edited)} was changed after Prognos wrote it. Inspect the changed tables, as "
            "`expression` and `clinical`, into a new folder, and name that."
        )


def _file_in(source: Source) -> Source:
    name = source_name(source)
    if not isinstance(source, Upload) and not Path(source).exists():
        raise PrognosError(
            f"'{name}' is neither an example nor a folder. Name a folder that 'prognos inspect' wrote, or one of: "
            f"{some(EXAMPLES, 20)}."
        )
    if name.endswith(SUFFIX):
        return source
    found = contents(source, lambda _: True) if is_download(source) else []
    own = [file for file in found if PurePath(source_name(file)).name == COHORT_FILE]
    if len(own) != 1:
        raise PrognosError(
            f"'{name}' holds {'several cohorts' if own else 'no inspected cohort'}. Name one folder that "
            f"'prognos inspect' wrote, or its zip: it has a file {COHORT_FILE}. Inspect an older folder's data again."
        )
    home = PurePath(source_name(own[0])).parent
    _refuse_edits(name, {path.name: file for file in found if (path := PurePath(source_name(file))).parent == home})
    return own[0]


def read_cohort(source: Source | Cohort) -> Cohort:
    """An example by its name; or what `inspect` wrote, as a folder, its zip, or the cohort file alone."""
    if isinstance(source, Cohort):
        return source
    if isinstance(source, str) and source in EXAMPLES:
        return load_cohort(example=source)
    if not isinstance(source, str | os.PathLike | Upload):
        raise PrognosError(f"A {type(source).__name__} is no cohort. Load it with load_cohort first.")
    file = _file_in(source)
    with refusing(file, _FORMAT):
        cohort = _CODEC.load(file)
        check_types(cohort, set(map(stored_class, _PARTS)), Cohort)
        check_cohort(cohort)
    name = source_name(source)
    needed = file if isinstance(file, Path) else source
    arguments = ("--cohort", f"./{name}" if name in EXAMPLES or name.startswith("-") else name)
    return replace(cohort, origin=Origin(arguments, {source_name(needed): source_digest(needed)}, cohort.origin.credit))


def cohort_upload(cohort: Cohort) -> Upload:
    """A cohort in memory as a source that `read_cohort` takes."""
    return Upload(f"cohort-{cohort.digest[:8]}{SUFFIX}", cohort_bytes(cohort))


def _distinct_names(cohorts: list[Cohort]) -> list[str]:
    """Namesakes go by their folders, and failing that by their places."""
    counts = Counter(cohort.name for cohort in cohorts)
    names = [(counts[c.name] > 1 and PurePath(c.origin.value("--cohort")).stem) or c.name for c in cohorts]
    return [f"{name} ({at})" if names.count(name) > 1 else name for at, name in enumerate(names, 1)]


def _origin(cohorts: list[Cohort], named: bool) -> Origin:
    """One `--cohort` each. Two cohorts may each have a 'clinical.csv': the second is then asked for in a folder."""
    arguments: list[str] = []
    digests: dict[str, str] = {}
    for place, cohort in enumerate(cohorts, 1):
        own = cohort.origin.digests
        moved = {
            name: f"cohort{place}/{PurePath(name).name}" for name in own if digests.get(name, own[name]) != own[name]
        }
        digests |= {moved.get(name, name): digest for name, digest in own.items()}
        words = [moved.get(word, word) for word in cohort.origin.arguments] or ["--cohort", cohort.name]
        simple = len(words) == 2 and words[0] in ("--example", "--cohort")
        arguments += ["--cohort", words[1] if simple else shlex.join(words)]
    if named:
        arguments += ["--cohort-names", join_list([cohort.name for cohort in cohorts])]
    return Origin(tuple(arguments), digests)


def _has_own_name(cohort: Cohort) -> bool:
    example = EXAMPLES.get(cohort.origin.value("--example"))
    return example is not None and example.title == cohort.name


type Several = Cohorts | Iterable[Cohort | Source] | Mapping[str, Cohort | Source]


def load_cohorts(cohorts: Several | Cohort, cohort_column: str | None = None) -> Cohorts:
    """Several cohorts: from a list of cohorts, examples' names and folders that `inspect` wrote; from a dict of
    those by name; or from one cohort and the column that tells its parts apart."""
    if isinstance(cohorts, Cohorts):
        return cohorts
    if cohort_column:
        return split_cohort(read_cohort(cohorts), cohort_column)  # type: ignore[arg-type]
    one = isinstance(cohorts, Cohort | str | os.PathLike | Upload)
    given: list[Any] = [cohorts] if one else list(cohorts.values() if isinstance(cohorts, Mapping) else cohorts)  # type: ignore[arg-type]
    if not 2 <= len(given) <= MOST_COHORTS:
        raise PrognosError(
            f"This needs from 2 to {MOST_COHORTS} cohorts, and was given {len(given)}. Name each with `cohort`, or "
            "split one table by `cohort_column`."
        )
    members = []
    for done, source in enumerate(given):
        report("Reading the cohorts", done, len(given))
        members.append(read_cohort(source))
    names = list(map(str, cohorts)) if isinstance(cohorts, Mapping) else _distinct_names(members)
    renamed = [c if c.name == name else c.renamed(name) for c, name in zip(members, names, strict=True)]
    in_memory = (each for each, source in zip(renamed, given, strict=True) if isinstance(source, Cohort))
    named = isinstance(cohorts, Mapping) or not all(map(_has_own_name, in_memory))
    return Cohorts(tuple(renamed), _origin(renamed, named))
