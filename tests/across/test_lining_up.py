from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prognos_core import PrognosError, line_up, load_cohorts, pool
from prognos_core.analyses.across.lined_up.lining import AcrossSettings, choose_patients, lined_up
from prognos_core.readers.clinical.subgroups import subgroup
from prognos_core.readers.several.proposals import propose
from tests.across.several import GENE, A, B, C, study, with_columns, with_ids, with_outcome


def lined(cohorts, **settings):
    given, settings = load_cohorts(cohorts), AcrossSettings(**settings)
    return lined_up(given, settings, choose_patients(given, settings))


def cycle(*values):
    return np.resize(values, len(A))


def test_times_are_converted_and_an_unknown_unit_is_never_mixed():
    years = with_outcome(B, time=B.outcome.time / 12, unit="years", chosen_horizon=5.0)
    cohorts = lined([A, years, C])
    assert (cohorts.time_unit(), cohorts[1].outcome.horizon) == ("months", 60)
    assert cohorts[1].outcome.time == pytest.approx(B.outcome.time)
    assert lined([A, years], unit="years")[0].outcome.time == pytest.approx(A.outcome.time / 12)
    for first in (A, with_outcome(A, unit="")):
        with pytest.raises(PrognosError, match=r"not known for .*'B'.*`time_unit`"):
            lined([first, with_outcome(B, unit="")]).time_unit()


def test_a_patient_in_two_cohorts_counts_in_the_first_under_any_id_or_scale():
    expression = B.expression.copy()
    expression.iloc[:15] = A.expression.iloc[:15].to_numpy()
    overlapping = replace(B, expression=2 * expression + 1)
    assert list(map(len, lined([A, overlapping, C]))) == [70, 55, 70]
    assert list(map(len, lined([overlapping, A]))) == [70, 55]
    assert "Left out: 15 from B" in line_up([A, overlapping]).summary
    assert lined([A, replace(A, name="copy"), C]).names == ["A", "C"]
    with pytest.raises(PrognosError, match="No patient is left in 'copy'"):
        lined([A, replace(A, name="copy")])


def test_a_patient_in_three_cohorts_counts_once_though_two_of_them_share_no_gene():
    other = C.expression.add_prefix("X")
    middle = pd.concat([B.expression, study("D", 9).expression.add_prefix("X").set_axis(B.samples)], axis=1)
    middle.iloc[:15] = np.hstack([A.expression.iloc[:15], other.iloc[:15]])
    assert list(map(len, lined([A, replace(B, expression=middle), replace(C, expression=other)]))) == [70, 55, 55]


def test_a_table_that_was_filtered_says_so_and_is_not_standardised_as_if_whole():
    whole = with_columns(study("T", 4, 150), study=pd.Categorical(np.resize(["a", "b", "c"], 150)))
    cohorts = load_cohorts(subgroup(whole, ["age>50"]), "study")
    assert "Only this subgroup was loaded of a; b; c: age" in pool(cohorts, by=GENE).summary
    with pytest.raises(PrognosError, match=r"before the table was split.*`only`"):
        pool(cohorts, by="score:ggi")
    assert "subgroup" not in pool(load_cohorts(subgroup(whole, ["study=a|b"]), "study"), by=GENE).summary


@pytest.mark.parametrize("genes", [0, 5, 130])
def test_studies_that_both_number_their_patients_share_none(genes):
    def numbered(cohort):
        return with_ids(replace(cohort, expression=cohort.expression.iloc[:, :genes]), list(map(str, range(70))))

    assert list(map(len, lined([numbered(A), numbered(B)]))) == [70, 70]
    assert list(map(len, lined([numbered(A).take(np.arange(30)), replace(numbered(A), name="more")]))) == [30, 40]


def test_columns_and_levels_are_mapped_and_gaps_stay():
    first = with_columns(A, node=cycle(0.0, 1.0), size_cm=cycle(1.0, 2.5))
    second = replace(with_columns(B, n=cycle(0, 1, 2, 9, np.nan), size_mm=cycle(10.0, 25.0)), covariates=("n",))
    rules = ["n=node", "B/n:9=NA", "2/n:>0=1", "size_mm*0.1=size_cm", "site:left|right=one side"]
    one, two = lined([first, second], map=rules)
    np.testing.assert_array_equal(two.clinical["node"][:5], [0, 1, 1, np.nan, np.nan])
    np.testing.assert_allclose(two.clinical["size_cm"], one.clinical["size_cm"])
    assert (two.covariates, set(one.clinical["site"])) == (("node",), {"one side", "both"})
    assert list(map(len, lined([first, second], map=rules, only="node=1"))) == [35, 28]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"map": "stage=grade"}, "does not begin with a column.*age, grade, site"),
        ({"map": "grade:G7=G3"}, "'grade' has the values G1, G2, G3"),
        ({"map": "site=grade"}, "two columns called 'grade'"),
        ({"map": "site*2=place"}, "does not hold numbers"),
        ({"map": "A/site=side", "only": "side=left"}, "'B' has no column 'side'.*`map`"),
        ({"only": "site=top"}, "In 'A'.*no value 'top'"),
    ],
)
def test_what_cannot_be_mapped_is_refused_with_the_remedy(settings, words):
    with pytest.raises(PrognosError, match=words):
        lined([A, B], **settings)


def test_proposals_make_columns_alike_and_are_not_applied_unasked():
    sizes = np.arange(70.0)
    first = with_columns(A, node=cycle(0.0, 1.0), er=cycle(0.0, 1.0), size_cm=sizes).renamed(units={"size_cm": "cm"})
    second = with_columns(B, pn_stage=pd.Categorical(cycle("N0", "N2")), size_mm=10 * sizes, grade=cycle(1.0, 2, 3))
    second = with_columns(second, ER_status=pd.Categorical(cycle("neg", "pos"))).renamed(units={"size_mm": "mm"})
    given = load_cohorts([first, second])
    one, two = lined(given, map=[rule for each in propose(given) for rule in each.rules(given)])
    for name in ("node", "er", "size_cm"):
        np.testing.assert_allclose(two.clinical[name], one.clinical[name])
    assert set(two.clinical["grade"]) == {"G1", "G2", "G3"}
    assert line_up(given).tables["variables"].set_index(" ").loc["node", "B"] == "not recorded"
    assert propose(load_cohorts([A, B])) == []


def test_one_table_splits_into_cohorts_with_their_own_genes_and_endpoints():
    parts = [with_columns(A, study="a", endpoint="dmfs"), with_columns(B, study="b", endpoint="rfs")]
    expression = pd.concat([A.expression, B.expression.iloc[:, :-3]])
    clinical = pd.concat([each.clinical for each in parts]).astype({"study": "category", "endpoint": "category"})
    both = {name: np.r_[getattr(A.outcome, name), getattr(B.outcome, name)] for name in ("time", "event")}
    whole = with_outcome(replace(A, expression=expression, clinical=clinical), **both, unit="")
    cohorts = load_cohorts(whole, cohort_column="study")
    assert ([len(each.genes) for each in cohorts], cohorts.time_unit()) == ([130, 127], "")
    with pytest.raises(PrognosError, match="is the outcome itself"):
        load_cohorts(with_columns(whole, dead=whole.outcome.event * 1.0), cohort_column="dead")
    result = pool(cohorts, by=GENE)
    assert "endpoints: distant metastasis-free survival (a), relapse-free survival (b)" in result.summary
    assert list(result.tables["pooled"]["log_ratio"]) == list(pool([A, B], by=GENE).tables["pooled"]["log_ratio"])


def test_too_few_shared_genes_name_the_cohort_to_blame():
    probes = replace(C, expression=C.expression.add_suffix("_at"))
    with pytest.raises(PrognosError, match=r"share 0 genes.*Without 'C' they share 130.*`probe_map`"):
        load_cohorts([A, B, probes]).shared_genes(10)


def test_no_cohort_is_blamed_where_all_have_the_same_few_genes():
    with pytest.raises(PrognosError, match=r"needs 500\. Please check"):
        load_cohorts([A, B, C]).shared_genes(500)
