import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prognos_core.analyses.catalogue import load_analysis
from prognos_core.analyses.cohort.description import baseline_numbers, baseline_table
from prognos_core.data.outcome import Classes
from prognos_core.project import CODEC
from tests.cohorts import make_cohort

COHORT = make_cohort()
LABELS = {"age": "Years lived", "site": "Side"}


def words(result):
    """All that a reader sees."""
    captions = [*result.table_captions.values(), *result.figure_captions.values()]
    tables = [result.shown.get(name, table).to_csv() for name, table in result.tables.items()]
    figures = [result.figures[name].to_json() for name in result.figures]
    return [result.title, result.summary, result.methods, *result.notes, *map(str, captions), *tables, *figures]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("survival", {"by": "age", "then_by": "site"}),
        ("survival", {"by": "site", "then_by": "age", "then_split": "best", "draws": 99}),
        ("survival", {"by": "site", "then_by": "age", "then_cut": COHORT.clinical["age"].nlargest(2).min()}),
        ("survival", {"by": "model:clinical", "then_by": "age"}),
        ("cox", {"by": "age", "subgroups": ["site"]}),
        ("cox", {"by": "site", "subgroups": ["age"]}),
        ("screen", {"adjust": ["AGE"]}),
        ("inspect", {"colour_by": "site"}),
    ],
)
def test_stored_numbers_are_told_under_new_names_without_a_fit(name, settings, monkeypatch):
    analysis = load_analysis(name)
    result = analysis(COHORT, jobs=1, **settings)
    fresh = analysis(COHORT.renamed(event="relapse", variables=LABELS), jobs=1, **settings)
    assert CODEC.encode(fresh.tables) == CODEC.encode(result.renamed(event="relapse").tables)
    monkeypatch.setattr("prognos_core.stats.regression.solver.maximise", None)
    stored = CODEC.decode(CODEC.encode(result.numbers))
    reopened = analysis.told(stored, analysis.settings(**settings), result.provenance, COHORT)
    seen = words(reopened.renamed(event="relapse", variables=LABELS))
    assert seen == words(fresh)
    text = " ".join(seen).replace("by batch or site", "")
    assert "Years lived" in text
    assert "relapse" in text
    assert not re.findall(r".{0,30}\b(?:age|site)\b.{0,30}", text)


def test_the_baseline_table_holds_numbers():
    clinical = pd.DataFrame({"er": pd.Categorical(["+", "-", "+", "+", None, None]), "size": np.arange(6.0)})
    cohort = COHORT.take(np.arange(6))
    outcome = Classes(np.array([*"aaaabb"]), "y")
    cohort = replace(cohort, clinical=clinical.set_index(cohort.samples), covariates=(), outcome=outcome)
    table = baseline_numbers(cohort).set_index(["group", "level"])
    assert table.loc[("all", "+"), ["patients", "missing", "count", "share"]].tolist() == [6, 2, 3, 0.75]
    assert table.loc[("y a", "median (quartiles)"), ["q1", "median", "q3"]].tolist() == [0.75, 1.5, 2.25]
    assert baseline_table(cohort).iloc[0].tolist() == ["er", "+", "3 (75%)", "3 (75%)", "", "2 (33%)"]
