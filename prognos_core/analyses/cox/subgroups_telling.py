"""The factor's ratios within subgroups."""

from functools import partial

from prognos_core.analyses.result import Key, Numbers, Result
from prognos_core.analyses.survival.group_comparison_telling import relabel, with_labels
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import some
from prognos_core.figures.survival.forest import forest_figure
from prognos_core.stats.intervals import p_text


def add_subgroups(result: Result, numbers: Numbers, cohort: Cohort) -> None:
    factor, divisions = numbers["factors"][0], [division.labelled(cohort) for division in numbers["divisions"]]
    name = factor.labelled(cohort).name
    labels = {term: relabel(term, factor, cohort) for term in numbers["subgroups"]["term"]}
    for named, seen in zip(numbers["divisions"], divisions, strict=True):
        labels[named.factor.name] = seen.factor.name
        labels.update(zip(named.groups.categories, seen.groups.categories, strict=True))
    table = with_labels(numbers["subgroups"], labels)
    # The last model of each variable is the adjusted one, if there is any.
    tests = table.drop_duplicates("variable", keep="last").set_index("variable")
    headings = {
        row.Index: f"{row.Index}: {row.model} interaction {p_text(row.interaction_p)}" for row in tests.itertuples()
    }
    cuts = "".join(f" Subgroups of {d.factor.name} were split {d.how}." for d in divisions if d.factor.numeric)
    one_term = table["term"].nunique() == 1
    rows = table["subgroup"] + ("" if one_term else ", " + table["term"])
    result.add_figure(
        "subgroups",
        partial(forest_figure, table.assign(label=rows, heading=table["variable"].map(headings))),
        f"{table['term'][0] if one_term else name} within subgroups",
        "Judge a difference between subgroups by the interaction test, and not by which intervals cross 1." + cuts,
        "Subgroups",
    )
    result.add_table("subgroups", numbers["subgroups"], "Hazard ratios within subgroups", shown=table)
    if left_out := [group for d in divisions for group in d.groups.categories if group not in set(table["subgroup"])]:
        result.notes.append(f"Subgroups without events, or in which {name} does not vary: {some(left_out)}.")
    if len(tested := tests["interaction_p"].dropna()):
        p = min(tested.min() * len(tested), 1)
        test = f"interaction {p_text(p)}" + (f", corrected for {len(tested)} tests" if len(tested) > 1 else "")
        verdict = f"differs by {tested.idxmin()}" if p < 0.05 else "does not clearly differ between subgroups"
        result.verdict.keys.insert(2, Key("Its effect", verdict, test))
    result.methods += cuts
    result.methods += " Interactions were tested by likelihood ratio; the smallest p-value was corrected by Bonferroni."
