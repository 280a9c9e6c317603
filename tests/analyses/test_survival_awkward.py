"""Whatever the cohort, the Survival page's analyses give sound numbers or a message."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prognos_core.analyses.cox.models_telling import cox
from prognos_core.analyses.survival.screen_telling import screen
from prognos_core.analyses.survival.split_telling import survival
from prognos_core.data.errors import PrognosError
from tests.cohorts import make_cohort

BASE = make_cohort(40, 12)
ROWS = np.arange(40)


def outcome(**changes):
    return replace(BASE, outcome=replace(BASE.outcome, **changes))


def gaps(table):
    return table.mask(np.random.default_rng(0).random(table.shape) < 0.3)


SOUND = {
    "8 patients": BASE.take(ROWS[:8]),
    "no censoring": outcome(event=ROWS >= 0),
    "all times tied": outcome(time=np.full(40, 5.0)),
    "all times zero": outcome(time=np.zeros(40)),
    "30% gaps": replace(BASE, expression=gaps(BASE.expression), clinical=gaps(BASE.clinical)),
    "one gene": replace(BASE, expression=BASE.expression.iloc[:, :1]),
    "no covariates": replace(BASE, covariates=()),
    "one event": outcome(event=ROWS == 3),
}
HOPELESS = {
    "2 patients": BASE.take(ROWS[:2]),
    "all die at once": outcome(time=np.full(40, 5.0), event=ROWS >= 0),
    "one event, last": outcome(event=BASE.outcome.time.argmax() == ROWS),
    "no event": outcome(event=ROWS < 0),
    "constant genes": replace(BASE, expression=BASE.expression * 0 + 7.1),
    "no genes": replace(BASE, expression=BASE.expression.iloc[:, :0]),
    "age is the time": replace(BASE, clinical=BASE.clinical.assign(age=BASE.outcome.time / 12)),
    "no clinical table": replace(BASE, clinical=BASE.clinical[[]], covariates=()),
    "no outcome": replace(BASE, outcome=None),
}
RUNS = [
    (survival, {}),
    (survival, {"split": "best", "draws": 99, "then_by": "grade"}),
    (survival, {"by": "metagene:1", "split": "quantiles", "then_by": "age", "then_split": "best", "draws": 99}),
    (cox, {}),
    (cox, {"by": "grade", "subgroups": ["site", "age"]}),
    (screen, {}),
    (screen, {"adjust": ["age"]}),
]


@pytest.mark.slow
@pytest.mark.parametrize("case", SOUND | HOPELESS)
def test_awkward_cohorts(case):
    for analysis, settings in RUNS:
        try:
            result = analysis((SOUND | HOPELESS)[case], **settings)
        except PrognosError:
            assert settings or case in HOPELESS
            continue
        assert not {"nan", "inf"} & set(result.summary.replace("(", " ").replace(")", " ").split())
        for table in result.tables.values():
            assert table.get("p", pd.Series([0])).dropna().between(0, 1).all()
            if "hazard_ratio" in table:
                assert (table["hazard_ratio"].isna() == (table["note"] != "")).all()


def test_users_text_stays_text_in_figures():
    gene, column = "<a href='x'>HLA-A*02:01</a>", "<i>$a$</i>"
    cohort = replace(
        BASE,
        expression=BASE.expression.iloc[:, :1].set_axis([gene], axis=1),
        clinical=BASE.clinical.rename(columns={"site": column}),
        covariates=(column,),
    )
    results = [survival(cohort, by=gene, split="best", then_by=column), cox(cohort, by=gene, subgroups=[column])]
    for result in (*results, screen(cohort)):
        for figure in result.figures.values():
            assert not any(tag in str(figure.to_dict()) for tag in ("<a ", "<i>", "$a$"))
