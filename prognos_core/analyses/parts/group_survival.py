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

    def ratio(self) -> pd.Series | None:
        """Of the second of two groups to the first, if it is finite. Beside a competing event, Fine and Gray's."""
        second = pd.Series(self.groups.codes, dtype=float, name="Group").where(pd.notna(self.groups))
        if second.nunique() != 2 or not (model := RatioModel.of([second], self.outcome.for_risk())):
            return None
        row = model.table().iloc[0]
        return row if pd.notna(row["hazard_ratio"]) else None
