"""The result of Cox models."""

from functools import partial

import numpy as np
import pandas as pd

from prognos_core.analyses.base import analysis
from prognos_core.analyses.cox.assumptions_telling import add_changes, add_hazards_check, add_splines
from prognos_core.analyses.cox.models import compute
from prognos_core.analyses.cox.naming_telling import Names
from prognos_core.analyses.cox.settings import CoxSettings
from prognos_core.analyses.cox.subgroups_telling import add_subgroups
from prognos_core.analyses.parts.citations import COX, FINE_GRAY
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.analyses.survival.group_comparison_telling import UNRELATED_ENTRY, in_sentence, ratio_key
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import counted, some
from prognos_core.data.event_names import event_verb
from prognos_core.figures.survival.forest import READING, forest_figure
from prognos_core.stats.intervals import p_text
from prognos_core.stats.regression.imputation import CYCLES, DONORS

WHITE = "White IR, Royston P (2009). Imputing missing covariate values for the Cox model. Stat Med 28(15): 1982-1998."
_EVENTS_PER_TERM = 5
_COMPETING = "Competing event"


def _own(numbers: Numbers, names: Names, table: pd.DataFrame, imputed: bool = False) -> pd.DataFrame:
    """The rows of the factor of interest, as readers see them."""
    return names.table(
        table[(table["variable"] == numbers["variables"][0]) & ((table["model"] == "imputed") == imputed)]
    )


def _has_one_ratio(numbers: Numbers, rows: pd.DataFrame) -> bool:
    return len(rows) == 1 and numbers["variables"][0] not in numbers.get("knots", ())


def _strata(numbers: Numbers, cohort: Cohort) -> str:
    return some((in_sentence(each.labelled(cohort)) for each in numbers["strata"]), 6)


def _verdict(numbers: Numbers, names: Names) -> Verdict:
    (first, *others), p, outcome = numbers["variables"], numbers["p"], names.cohort.survival()
    factor, name, rows = names.factor(first), names.in_sentence(first), _own(numbers, names, numbers["hazard_ratios"])
    fullest = rows[rows["model"] == ("adjusted" if others else "crude")]
    given = f", adjusted for {some(map(names.in_sentence, others), 6)}" if others else ""
    given += f", within strata of {_strata(numbers, names.cohort)}" if numbers["strata"] else ""
    time, patients, hazard = "Time", "Patients", "hazard"
    if outcome.causes is not None:
        among = "Among patients still free of both events,"
        time, patients, hazard = f"{among} time", f"{among} those", "cause-specific hazard"
    single = _has_one_ratio(numbers, fullest)
    keys = [
        ratio_key(row, f"{row['model'].capitalize()} {hazard}") for _, row in (rows if single else fullest).iterrows()
    ]
    if single:
        # The answer must agree with the interval beside it. A term that has none keeps the likelihood-ratio test.
        p = fullest["p"].fillna(p).iloc[0]
    else:
        keys.insert(0, Key(f"Test of {name} as a whole", p_text(p)))
    if not p < 0.05:
        return Verdict(f"{time} to {outcome.noun} does not clearly differ by {name}{given}.", keys)
    if not single or np.isnan(ratio := fullest["hazard_ratio"].iloc[0]):
        return Verdict(f"{time} to {outcome.noun} differs by {name}{given}.", keys)
    if factor.numeric:
        whom = f"with {'a ' if factor.kind == 'signature' else ''}{'higher' if ratio > 1 else 'lower'} {name}"
    else:
        levels = fullest["term"].iloc[0].removeprefix(f"{factor.name}: ").split(" vs ")
        whom = f"in the group “{factor.name} {levels[0 if ratio > 1 else -1]}”"
    return Verdict(f"{patients} {whom} {event_verb(outcome.noun)} sooner{given}.", keys)


def _add_forest(result: Result, name: str, table: pd.DataFrame, title: str, reading: str, section: str) -> None:
    draw = partial(forest_figure, table.assign(label=table["term"], heading=""))
    result.add_figure(name, draw, title, reading, section)


def _add_imputation(result: Result, numbers: Numbers, names: Names, count: int) -> None:
    table = numbers["hazard_ratios"]
    if not numbers["gaps"]:
        result.notes.append("No variable has a gap, so nothing was imputed.")
        return
    imputed, complete = (_own(numbers, names, table, imputed) for imputed in (True, False))
    kind = "Imputed cause-specific hazard" if "subdistribution_ratios" in numbers else "Imputed hazard"
    keys = [ratio_key(row, kind) for _, row in imputed.iterrows()]
    at = 2 if len(keys) == 1 else len(result.verdict.keys)
    result.verdict.keys[at:at] = keys
    clear = [rows.drop_duplicates("term", keep="last").set_index("term")["p"] < 0.05 for rows in (imputed, complete)]
    if changed := [term for term in clear[0].index.intersection(clear[1].index) if clear[0][term] != clear[1][term]]:
        result.verdict.cautions.append(
            f"The answer is that of the complete cases. With the gaps imputed, {some(changed)} falls on the other side "
            "of p = 0.05."
        )
    if (most := table["missing_information"].max()) * 100 > count:
        result.notes.append(
            f"Up to {most:.0%} of a term's information is missing. With about {np.ceil(most * 10) * 10:.0f} "
            "`imputations`, the ratios would depend less on the seed."
        )
    gaps = some((f"{names.in_sentence(name)} ({count:,})" for name, count in numbers["gaps"].items()), 40)
    result.methods += (
        f" Gaps in {gaps} were imputed {count} times by chained equations (predictive mean matching, {DONORS} donors, "
        f"up to {CYCLES} cycles) from the other variables, the event and the Nelson-Aalen cumulative hazard, taking "
        "them to be missing at random. Estimates were pooled by Rubin's rules; all other tests used the complete cases."
    )
    result.citations.append(WHITE)


def _add_competing(result: Result, numbers: Numbers, names: Names) -> None:
    noun, ratios = names.cohort.survival().noun, numbers["hazard_ratios"]
    table, other = numbers["subdistribution_ratios"], numbers["competing_ratios"]
    fine_gray = table.rename(columns={"ratio": "hazard_ratio"})
    own, kind = _own(numbers, names, fine_gray), "adjusted" if len(numbers["variables"]) > 1 else "crude"
    if _has_one_ratio(numbers, own):
        result.verdict.keys.insert(2, ratio_key(own.iloc[0], f"{kind.capitalize()} Fine-Gray"))
    else:
        label = f"Fine-Gray test of {names.in_sentence(numbers['variables'][0])} as a whole"
        result.verdict.keys.insert(1, Key(label, p_text(numbers["subdistribution_p"])))
    which = (
        f"Cause-specific ratios say what hastens {noun} in those still at risk, for questions of cause; Fine-Gray "
        "ratios say what raises the share of patients who come to have it, for prognosis."
    )
    result.verdict.cautions.insert(0, which)
    if names.cohort.survival().entry is not None:
        result.verdict.cautions.append(f"{UNRELATED_ENTRY} The cause-specific ratios do not need that.")
    if numbers["thin"]:
        result.verdict.cautions.append(
            f"A level of {some(map(names.in_sentence, numbers['thin']))} has very few events, so its Fine-Gray "
            "interval may be too narrow. Merge it with another (`merge`)."
        )
    drawn = [
        ratios[ratios["model"] == kind].assign(model="cause-specific"),
        fine_gray.assign(model=np.where(fine_gray["model"] == "imputed", "Fine-Gray, imputed", "Fine-Gray")),
        *([] if other is None else [other.assign(model="competing event, cause-specific")]),
    ]
    reading = f"{which} A factor that hastens the competing event can lower that share without protecting anyone."
    _add_forest(
        result, "competing", names.table(pd.concat(drawn)), f"Two kinds of ratio for {noun}", reading, _COMPETING
    )
    text = "Subdistribution hazard ratios, with robust intervals."
    result.add_table("subdistribution_ratios", table, "Fine-Gray ratios", text, shown=names.table(table))
    if other is not None:
        result.add_table("competing_ratios", other, "Hazard ratios for the competing event", shown=names.table(other))
    result.methods += (
        f" These ratios and their checks are cause-specific: {counted(numbers['competing_events'], 'competing event')} "
        "counted as censored. Subdistribution hazard ratios came from Fine and Gray's model, with Breslow's method for "
        "ties and robust errors."
    )
    result.citations.append(FINE_GRAY)


def _methods(numbers: Numbers, cohort: Cohort) -> str:
    text = "".join(f"{text} " for text in dict.fromkeys(each.methods for each in numbers["factors"]) if text)
    text += (
        "Hazard ratios came from Cox models with Efron's method for ties and Wald intervals, on complete cases "
        f"({numbers['patients']:,} patients and {numbers['events']:,} events in the full model)."
    )
    if any(each.numeric and each.kind != "clinical" for each in numbers["factors"]):
        text += " Genes and scores were scaled to unit SD."
    if numbers["strata"]:
        text += f" Every model, crude or adjusted, was stratified by {_strata(numbers, cohort)}."
    return text + ("" if cohort.survival().entry is None else " Patients were at risk only after their entry.")


@analysis("cox", "Cox models", CoxSettings, compute, once=True)
def cox(numbers: Numbers, cohort: Cohort, settings: CoxSettings) -> Result:
    """Crude and adjusted hazard ratios of a factor: do they hold over time, and in every subgroup?

    Tables: `hazard_ratios` and `proportional_hazards`; if asked for, `subgroups`, `changes`, `splines` and `linearity`;
    and with a competing event, `subdistribution_ratios` and `competing_ratios`.
    """
    ratios, patients, events, terms = (numbers[key] for key in ("hazard_ratios", "patients", "events", "terms"))
    names, outcome, factors = Names(numbers, cohort), cohort.survival(), [*numbers["factors"], *numbers["strata"]]
    result = Result(
        _verdict(numbers, names),
        f"Cox models of {names.factor(numbers['variables'][0]).name}",
        _methods(numbers, cohort),
        [COX, *(citation for each in factors for citation in each.citations)],
        [note for each in factors for note in each.notes],
    )
    table, imputed = names.table(ratios), (ratios["model"] == "imputed").any()
    if patients < len(cohort):
        also = f" The imputed ratios use {ratios['patients'].iloc[-1]:,}." if imputed else ""
        result.verdict.cautions.append(
            f"{patients:,} of {len(cohort):,} patients have every value.{also or ' The model leaves out the others.'}"
        )
    if events < _EVENTS_PER_TERM * terms:
        result.verdict.cautions.append(
            f"Events ({events}) are few for the terms ({terms}), so the ratios are unstable."
        )
    result.notes += [f"{row.term} ({row.model}): {row.note}." for row in table.itertuples() if row.note]
    title = "Hazard ratios" if outcome.causes is None else "Cause-specific hazard ratios"
    reading = READING + (" Imputed ones are of the full model, with the gaps filled." if imputed else "")
    _add_forest(result, "forest", table, f"{title} for {outcome.noun}", reading, "Forest plot")
    text = f"Each model{', but for the imputed one,' if imputed else ''} uses the patients who have all its values."
    result.add_table("hazard_ratios", ratios, title, text, shown=table)
    if settings.imputations:
        _add_imputation(result, numbers, names, settings.imputations)
    if "subdistribution_ratios" in numbers:
        _add_competing(result, numbers, names)
    if "subgroups" in numbers:
        add_subgroups(result, numbers, names.cohort)
    if "splines" in numbers:
        add_splines(result, numbers, names)
    if "changes" in numbers:
        add_changes(result, numbers, names)
    if "proportional_hazards" in numbers:
        add_hazards_check(result, numbers, names)
    result.verdict.cautions[:0] = [said for each in numbers["factors"] for said in each.labelled(cohort).cautions()]
    return result
