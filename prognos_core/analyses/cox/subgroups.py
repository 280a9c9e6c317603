"""The factor's ratios within subgroups, and the tests of interaction."""

import pandas as pd

from prognos_core.analyses.cox.specification import Specification
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.survival.division import Division, Rule, divide
from prognos_core.data.errors import PrognosError
from prognos_core.stats.regression.ratios import RatioModel, interaction_test


def _ratios(asked: Specification, division: Division) -> list[pd.DataFrame]:
    first, *others = asked.columns
    groups, tables = pd.Series(division.groups, first.index, name="subgroup"), []
    adjustments: dict[str, list[pd.Series]] = {"crude": [], "adjusted": others} if others else {"crude": []}
    for kind, adjust in adjustments.items():
        p = interaction_test(first, groups, asked.outcome, adjust, asked.shapes).p
        for level in division.groups.categories:
            if model := RatioModel.of([first, *adjust], asked.outcome, division.groups == level, asked.shapes):
                table = model.table()
                table = table[table["variable"] == first.name]
                tables.append(table.assign(variable=division.factor.name, subgroup=level, model=kind, interaction_p=p))
    return [table for table in tables if len(table)]


def subgroup_numbers(asked: Specification) -> Numbers:
    name = asked.factors[0].name
    if any(each.name == name for each in asked.subgroups):
        raise PrognosError(f"{name} is the factor of interest, so it cannot also define the subgroups.")
    if asked.columns[0].name in (*asked.shapes.splines, *asked.shapes.varying):
        raise PrognosError(
            f"Subgroups compare one ratio of {name}. Leave out `subgroups`, or take it out of `spline` and `varying`."
        )
    divisions = [divide(each, Rule(), asked.outcome) for each in asked.subgroups]
    if not (tables := [table for division in divisions for table in _ratios(asked, division)]):
        raise PrognosError(f"{name} does not vary within any subgroup that has events. Choose other subgroups.")
    table = pd.concat(tables, ignore_index=True)
    return {"divisions": divisions, "subgroups": table[list(dict.fromkeys(["variable", "subgroup", "model", *table]))]}
