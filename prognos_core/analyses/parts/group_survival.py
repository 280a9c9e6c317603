"""Survival by group, as part of any analysis's numbers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prognos_core.data.outcome import Survival
from prognos_core.stats.regression.ratios import RatioModel
from prognos_core.stats.survival.curves import curves_by_group, log_rank, median_table


def name_of_test(outcome: Survival) -> str:
    return "Log-rank" if outcome.causes is None else "Gray's test"


def name_of_ratio(outcome: Survival) -> str:
    return "HR" if outcome.causes is None else "sHR"


@dataclass(frozen=True, eq=False)
class GroupSurvival:
    """`p` is NaN where the groups were learned from these outcomes, which voids the log-rank test."""

    outcome: Survival
    groups: pd.Categorical
    medians: pd.DataFrame
    p: float

    @classmethod
    def of(cls, outcome: Survival, groups: pd.Categorical, tested: bool = True) -> GroupSurvival:
        outcome, groups = outcome[~outcome.repeated], groups[~outcome.repeated]
        medians = median_table(curves_by_group(outcome, groups))
        if not tested:
            return cls(outcome, groups, medians, np.nan)
        test = log_rank(outcome, groups)
        return cls(outcome, groups, medians.assign(log_rank=test.statistic, df=test.df, p=test.p), test.p)

    def ratios(self) -> pd.DataFrame:
        """Of each group to the first, with terms such as 'B vs A'. Beside a competing event, Fine and Gray's."""
        groups = pd.Series(self.groups.remove_unused_categories().as_unordered(), name="Group")
        if groups.nunique() < 2 or not (model := RatioModel.of([groups], self.outcome.for_risk())):
            return pd.DataFrame(columns=["term", "hazard_ratio", "low", "high"])
        return (table := model.table()).assign(term=table["term"].str.removeprefix("Group: "))
