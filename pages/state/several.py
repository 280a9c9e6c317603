"""Results of several cohorts, and their mapping, follow the names of each cohort."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from pages.state.runs import Run
from pages.state.tab import CHOSEN, MAP, Tab
from prognos_core.analyses.catalogue import load_analysis
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import SEVERAL, Cohorts
from prognos_core.store.cohort_file import load_cohorts


def _readdressed(rules: Iterable[str], names: Mapping[str, str]) -> tuple[str, ...]:
    """`names` go from old to new. The longest that fits is meant, as when rules are read."""

    def moved(rule: str) -> str:
        old = max((name for name in names if rule.startswith(f"{name}/")), key=len, default="")
        return names.get(old, "") + rule.removeprefix(old)

    return tuple(map(moved, rules))


def _renamed(cohorts: Cohorts, before: Cohort, after: Cohort) -> Cohorts | None:
    """As the page would now gather them. None if `before` is not among them."""
    if column := cohorts.origin.value("--cohort-column"):
        again = load_cohorts(after, column) if all(cohorts.drawn_from(before)) else None
        return again if again and [c.digest for c in again] == [c.digest for c in cohorts] else None
    members = [after if (c.name, c.digest) == (before.name, before.digest) else c for c in cohorts]
    return load_cohorts(members) if after in members and len({c.name for c in members}) == len(members) else None


def retell_several(run: Run, before: Cohort, after: Cohort) -> None:
    """The two differ only in names. Nothing is fitted."""
    result, made = run.result, run.result.provenance
    if not isinstance(result.cohort, Cohorts) or result.numbers is None:
        return
    if (cohorts := _renamed(result.cohort, before, after)) is None:
        return
    names = dict(zip(result.cohort.names, cohorts.names, strict=True))
    settings = run.settings.replace(map=_readdressed(dict(run.settings)["map"], names))
    made = replace(
        made,
        cohort_digest=cohorts.digest,
        settings=settings.plain(),
        arguments=(made.analysis, *cohorts.origin.arguments, *settings.arguments(), *made.arguments[-2:]),
    )
    run.settings, run.result = settings, load_analysis(made.analysis).told(result.numbers, settings, made, cohorts)


def follow_in_forms(tab: Tab, old: str, new: str) -> None:
    """The cohort stays chosen, and keeps its mapping."""
    names = {name: name for name in tab.workspace.cohorts} | {old: new}
    if CHOSEN in tab.state:
        tab.state[CHOSEN] = [names.get(name, name) for name in tab.state[CHOSEN]]
        tab.reset_widgets()
    if MAP in tab.state:
        tab.state[MAP] = list(_readdressed(tab.state[MAP], names))
    for (name, analysis), draft in tab.drafts.items():
        if name == SEVERAL and "map" in draft:
            draft["map"] = _readdressed(draft["map"], names)
            tab.state.pop(f"across/shared/{analysis}", None)
