"""What every result of several cohorts says of how they were lined up."""

import pandas as pd

from prognos_core.analyses.across.lined_up.lining import (
    OUTSIDE,
    REPEATED,
    SOURCE,
    AcrossSettings,
    loaded_with,
    made_alike,
)
from prognos_core.analyses.circularity import late_covariates
from prognos_core.analyses.identifiers import identifiers
from prognos_core.analyses.result import Numbers, Result
from prognos_core.analyses.titles import signature_title
from prognos_core.data.cohorts import Cohorts, endpoint
from prognos_core.data.errors import counted, some
from prognos_core.data.labels import rule_column
from prognos_core.data.outcome import Survival
from prognos_core.readers.several.mapping import change_text, read_rules
from prognos_core.stats.samples.fingerprints import ENOUGH_GENES


def listed(names: list[str]) -> str:
    """Cohorts' names often hold commas."""
    return "; ".join(names)


def _cohort_table(given: Cohorts, analysed: Cohorts, chosen: Numbers) -> pd.DataFrame:
    used, rows = dict(zip(analysed.names, analysed, strict=True)), []
    for cohort, reasons in zip(given, chosen["left_out"], strict=True):
        kept = used.get(cohort.name)
        survival = kept is not None and isinstance(kept.outcome, Survival)
        rows.append(
            {
                "cohort": cohort.name,
                "endpoint": endpoint(cohort if kept is None else kept),
                "loaded": len(cohort),
                **{reason.lower(): int(mask.sum()) for reason, mask in reasons.items()},
                "patients": 0 if kept is None else len(kept),
                "events": int(kept.outcome.event.sum()) if survival else pd.NA,  # type: ignore[union-attr]
            }
        )
    table = pd.DataFrame(rows).astype({"events": "Int64"})
    return table.drop(columns=[name for name in map(str.lower, (OUTSIDE, REPEATED, SOURCE)) if not table[name].any()])


def _tell_repeats(result: Result, given: Cohorts, chosen: Numbers) -> None:
    names, pairs = given.names, chosen["pairs"]
    counts = {name: reasons[REPEATED].sum() for name, reasons in zip(names, chosen["left_out"], strict=True)}
    if left := [f"{count:,} from {name}" for name, count in counts.items() if count]:
        result.verdict.cautions.append(f"Patients who were found twice count once. Left out: {listed(left)}.")
        result.methods += " Patients who were found twice, by id or by expression, counted once, in the first cohort."
    if len(pairs):
        table = pd.DataFrame(
            {
                "cohort": [names[at] for at in pairs["later"]],
                "sample": pairs["second"],
                "also in": [names[at] for at in pairs["earlier"]],
                "there called": pairs["first"],
                "evidence": pairs["evidence"],
            }
        )
        result.add_table("repeated_patients", table, "Patients in two cohorts")
    if unchecked := chosen["unchecked"]:
        every = len(unchecked) == len(given) * (len(given) - 1) // 2
        which = "The cohorts" if every else listed([f"{names[a]} and {names[b]}" for a, b in unchecked[:3]])
        which += ", among others," if not every and len(unchecked) > 3 else ""
        result.verdict.cautions.append(
            f"{which} share under {ENOUGH_GENES} genes, so a patient who is in two under different ids could be missed."
        )
    elif not len(pairs):
        result.verdict.details.append("No patient was found in two cohorts, by id or by expression.")


def _tell_origins(result: Result, given: Cohorts, analysed: Cohorts, chosen: Numbers) -> None:
    doubted: dict[str, list[str]] = {}
    for origin in chosen["origins"]:
        title, name = signature_title(origin["name"]), given.names[origin["cohort"]]
        if count := origin["found"].sum():
            fate = "who are" if name in analysed.names else "so that cohort is"
            result.verdict.cautions.append(
                f"'{title}' was derived from {counted(count, 'patient')} of {name}, {fate} left out."
            )
        elif not origin["checked"]:
            doubted.setdefault(title, []).append(name)
    for title, names in doubted.items():
        where = "" if len(names) == len(given) else f" for {listed(names)}"
        result.verdict.cautions.append(
            f"The figures for '{title}' hold only if it came from other patients, which could not be checked{where}."
        )


def _changes(given: Cohorts, settings: AcrossSettings) -> list[str]:
    texts = []
    rules, alike = read_rules(settings.map, given.members), made_alike(given, settings)
    for before, after, changes in zip(given, alike, rules, strict=True):
        texts += [f"In {before.name}, {change_text(change, before, after)}." for change in changes]
        if isinstance(before.outcome, Survival) and before.outcome.unit != (unit := after.survival().unit):
            texts.append(f"In {before.name}, follow-up was converted from {before.outcome.unit} to {unit}.")
    return texts


def _loaded_subgroups(cohorts: Cohorts) -> list[str]:
    """A sentence for each subgroup that cohorts came as."""
    found: dict[str, list[str]] = {}
    for cohort in cohorts:
        plain = identifiers(cohort).is_plain
        if rules := [cohort.rule(rule) for rule in loaded_with(cohort, cohorts) if plain(rule_column(rule))]:
            found.setdefault(" and ".join(rules), []).append(cohort.name)
    return [f"Only this subgroup was loaded of {listed(names)}: {rules}." for rules, names in found.items()]


def tell_lining(result: Result, given: Cohorts, analysed: Cohorts, settings: AcrossSettings, chosen: Numbers) -> None:
    verdict = result.verdict
    if len(endpoints := analysed.endpoints) > 1:
        kinds = ", ".join(f"{name} ({listed(names)})" for name, names in endpoints.items())
        verdict.cautions.insert(0, f"The cohorts have different endpoints: {kinds}.")
    if settings.only:
        # A filter that may pick out patients stays as typed, which is how reports withhold it.
        known = identifiers(analysed)
        words = (analysed.rule(rule) if known.is_plain(rule_column(rule)) else rule for rule in settings.only)
        verdict.cautions.insert(0, subgroup := f"Only this subgroup was analysed: {' and '.join(words)}.")
        result.methods += f" {subgroup}"
    changes, loaded = _changes(given, settings), _loaded_subgroups(given)
    verdict.cautions[:0] = loaded
    verdict.details += changes
    result.methods = " ".join([result.methods, *loaded, *changes]).strip()
    _tell_repeats(result, given, chosen)
    _tell_origins(result, given, analysed, chosen)
    for cohort in analysed:
        if cohort.outcome and (late := some(map(cohort.label, late_covariates(cohort)))):
            verdict.cautions.append(
                f"In {cohort.name}, whatever uses {late} holds only if that was known when follow-up began."
            )
    result.add_table("cohorts", _cohort_table(given, analysed, chosen), "Patients of each cohort")
    if notes := [{"cohort": cohort.name, **vars(note)} for cohort in given for note in cohort.notes]:
        result.add_table("data_notes", pd.DataFrame(notes), "How the files were read")
