"""The patients that a report describes: each cohort as its results had it, after any mapping and subgroup."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from prognos_core.analyses.across.lined_up.lining import AcrossSettings, lined_up
from prognos_core.analyses.identifiers import identifiers
from prognos_core.analyses.result import Result
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.errors import PrognosError
from prognos_core.data.labels import rule_column


def _members(given: Cohort | Cohorts, result: Result) -> Iterator[tuple[Cohort, bool, str]]:
    """Each cohort, whether its columns were mapped, and words for its subgroup if it is one."""
    if result.numbers is not None and result.cohort and result.cohort.digest != result.provenance.cohort_digest:
        raise PrognosError("The cohort was edited after this result, so a report would misdescribe it. Run it again.")
    if isinstance(given, Cohort):
        yield given, False, ""
        return
    settings = result.settings
    assert isinstance(settings, AcrossSettings)
    cohorts = lined_up(given, settings, (result.numbers or {})["lining"])
    # A filter that may pick out patients is not spelled out.
    plain = identifiers(cohorts).is_plain
    rules = (cohorts.rule(rule) if plain(rule_column(rule)) else "a subgroup" for rule in settings.only)
    subgroup = " and ".join(dict.fromkeys(rules))
    yield from ((cohort, bool(settings.map), subgroup) for cohort in cohorts)


def as_analysed(runs: Sequence[tuple[Cohort | Cohorts, Result]]) -> list[Cohort]:
    """A cohort is there once for each set of its patients, and with mapped columns if any result mapped them."""
    found: dict[tuple[str, frozenset[str]], tuple[Cohort, bool, str]] = {}
    for cohort, mapped, subgroup in (each for run in runs for each in _members(*run)):
        key = cohort.name, frozenset(cohort.samples)
        if key not in found or mapped > found[key][1]:
            found[key] = cohort, mapped, subgroup
    described: dict[str, Cohort] = {}
    for cohort, _, subgroup in found.values():
        name = f"{cohort.name} ({subgroup})" if subgroup else cohort.name
        while name in described:
            name = f"{name}, {len(cohort):,} patients"
        described[name] = replace(cohort, name=name)
    return list(described.values())
