"""What readers see of a Cox model's variables and terms."""

from dataclasses import replace

import pandas as pd

from prognos_core.analyses.cox.coding import OR
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.survival.factors import Factor
from prognos_core.analyses.survival.group_comparison_telling import in_sentence, relabel
from prognos_core.data.cohort import Cohort
from prognos_core.data.labels import label_key
from prognos_core.stats.regression.shapes import periods


class Names:
    """`cohort` also has names for the levels that were merged."""

    def __init__(self, numbers: Numbers, cohort: Cohort) -> None:
        self._factors: dict[str, Factor] = dict(zip(numbers["variables"], numbers["factors"], strict=True))
        self._periods = periods(cohort.survival(), numbers["change"]) if "change" in numbers else ()
        merged = {
            label_key(factor.name, level): OR.join(cohort.level(factor.name, part) for part in level.split(OR))
            for factor in (*numbers["factors"], *(division.factor for division in numbers.get("divisions", ())))
            if not factor.numeric
            for level in map(str, factor.values.cat.categories)
            if OR in level
        }
        self.cohort = replace(cohort, labels=merged | cohort.labels)

    def factor(self, variable: str) -> Factor:
        return self._factors[variable].labelled(self.cohort)

    def in_sentence(self, variable: str) -> str:
        return in_sentence(self.factor(variable))

    def heading(self, variable: str) -> str:
        """With its unit, for an axis."""
        factor = self._factors[variable]
        return self.cohort.heading(factor.name) if factor.kind == "clinical" else self.factor(variable).name

    def term(self, variable: str, term: str) -> str:
        if variable not in self._factors:
            return term
        period = next(filter(term.endswith, self._periods), "")
        factor = self._factors[variable]
        seen = relabel(term.removesuffix(period), factor, self.cohort)
        if variable.endswith(" units)") and (unit := self.cohort.unit_of(factor.name)):
            seen = f"{seen.removesuffix('units)')}{unit})"
        return seen + period

    def table(self, table: pd.DataFrame) -> pd.DataFrame:
        columns = table.columns.intersection(["variable", "term"])
        return table.assign(
            **{name: list(map(self.term, table["variable"], table[name], strict=True)) for name in columns}
        )
