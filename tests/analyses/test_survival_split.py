import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

from prognos_core.analyses.subtypes.ntp_telling import ntp
from prognos_core.analyses.survival.factors import clinical_factors
from prognos_core.analyses.survival.naming import Factors, FactorSettings
from prognos_core.analyses.survival.split import SurvivalSettings, models_to_validate
from prognos_core.analyses.survival.split_telling import survival
from prognos_core.cli import main
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.readers.cohort import load_cohort
from prognos_core.stats.survival.curves import kaplan_meier, log_rank
from tests.cohorts import make_cohort
from tests.reference.survival_cases import COHORTS, EXPLORING, agree, as_cohort

COHORT = make_cohort()
GENES = list(COHORT.genes)
SIGNATURE = Upload(
    "two.tsv", "".join(f"{g}\t{'poor' if i < 8 else 'good'}\n" for i, g in enumerate(GENES[2:18])).encode()
)


def sizes(result):
    return dict(result.tables["medians"][["group", "patients"]].to_numpy())


@pytest.mark.parametrize("case", COHORTS)
def test_trend_landmark_and_restricted_mean_agree_with_r(case):
    tables, r = survival(as_cohort(case), by="grade", landmark=24).tables, EXPLORING["groups"][case]
    agree(tables["tests"]["statistic"], [r["log_rank"], r["trend"]])
    agree(tables["landmark"][["at_risk", "survival", "low", "high"]], r["landmark"])
    means, (mean, error) = tables["restricted_mean"], np.transpose(r["restricted"])
    agree(means["mean"], mean)
    agree(means["low"], mean - 1.959964 * error, 1e-6)
    agree(means["difference_high"][1:], mean[1:] - mean[0] + 1.959964 * np.hypot(error[1:], error[0]), 1e-5)


@pytest.mark.parametrize("case", COHORTS)
def test_the_continuous_ratio_comes_first_and_the_best_cut_is_maxstats(case):
    result = survival(as_cohort(case), by="x", split="best")
    assert result.verdict.keys[0].label == "Hazard ratio, x (per SD)"
    agree(
        result.tables["hazard_ratios"][["hazard_ratio", "low", "high", "p"]],
        EXPLORING["models"][case]["crude"][:1],
        1e-6,
    )
    patients = result.tables["groups"]
    assert patients.loc[patients["group"] == "Low x", "value"].max() == EXPLORING["cuts"][case]["x"]["best"]


@pytest.mark.parametrize("how", [{"split": "best"}, {"cut": 8.0}, {"cut": 5.5}])
def test_a_searched_or_dragged_cut_shows_only_a_corrected_p(how):
    result = survival(COHORT, by=GENES[0], **how)
    (test,) = result.tables["tests"].itertuples()
    naive = log_rank(COHORT.outcome, result.tables["groups"]["group"])
    assert "corrected" in test.test
    assert test.p > naive.p
    assert result.tables["hazard_ratios"]["term"].tolist() == [f"{GENES[0]} (per SD)"]
    assert {name for name, table in result.tables.items() if "p" in table} == {"tests", "hazard_ratios", "baseline"}
    assert "corrected" in result.figures["survival"].layout.annotations[1].text
    every, in_use = result.figures["cut_search_1"].data
    assert in_use.y[0] == test.statistic
    assert test.statistic in every.y


def test_quantiles_make_equal_groups_and_ties_leave_none_empty():
    assert list(sizes(survival(COHORT, by=GENES[0], split="quantiles", groups=4)).values()) == [20] * 4
    tied = replace(
        COHORT, expression=pd.DataFrame({"A": [0.0] * 70 + [1.0] * 10, "B": [0.0] * 10 + [1.0] * 70}, COHORT.samples)
    )
    assert sizes(survival(tied, by="A", split="quantiles")) == {"Low A": 70, "High A": 10}
    assert sizes(survival(tied, by="B")) == {"Low B": 10, "High B": 70}


def test_a_group_is_split_again_at_its_own_median():
    first, second = GENES[:2]
    result = survival(COHORT, by=first, then_by=second, within="high")
    assert sizes(result) == {f"Low {first}": 40, f"High {first}, Low {second}": 20, f"High {first}, High {second}": 20}
    high = COHORT.take((COHORT.expression[first] > COHORT.expression[first].median()).to_numpy())
    assert result.tables["tests"]["p"][1] == survival(high, by=second).tables["tests"]["p"][0]
    curves = [trace for trace in result.figures["survival"].data if trace.meta]
    assert len({trace.line.color for trace in curves}) == 3
    members = (result.tables["groups"]["group"] == curves[2].meta).to_numpy()
    agree(curves[2].y[1:], kaplan_meier(COHORT.outcome[members]).survival)


def test_signature_score_by_hand_and_subtypes_as_on_their_page():
    z = (COHORT.expression - COHORT.expression.mean()) / COHORT.expression.std()
    score = survival(COHORT, by="signature", signature=SIGNATURE).tables["groups"]["value"]
    agree(score, (z[GENES[2:10]].sum(axis=1) - z[GENES[10:18]].sum(axis=1)) / 16)
    calls = survival(COHORT, by="subtype", signature=SIGNATURE).tables["groups"]["group"]
    assert calls.tolist() == ntp(COHORT, signature=SIGNATURE).tables["predictions"]["class"].tolist()


def test_a_metagene_finds_the_planted_factor():
    metagenes = Factors(COHORT, FactorSettings(metagenes=12)).metagenes()
    name = max(metagenes, key=lambda name: metagenes[name].members["gene"].isin(GENES[:10]).sum())
    assert survival(COHORT, by=f"metagene:{name}", metagenes=12).tables["hazard_ratios"]["low"][0] > 1


@pytest.mark.slow
def test_a_model_gets_a_p_value_only_by_permutation_and_is_validated_once():
    settings, kept = SurvivalSettings(by="model:clinical", then_by="site"), {}
    assert models_to_validate(COHORT, settings, kept)
    result = replace(survival, compute=partial(survival.compute, kept=kept))(COHORT, settings)
    assert not models_to_validate(COHORT, settings, kept)
    # The baseline table's tests are of the covariates, and never see the outcome.
    assert [name for name, table in result.tables.items() if "p" in table] == ["baseline"]
    assert "p =" not in result.summary
    tests = survival(COHORT, by="model:clinical", permutations=19).tables["tests"]
    assert tests[["test", "p"]].to_numpy().tolist() == [["Log-rank, by permutation", 0.05]]


@pytest.mark.slow
@pytest.mark.parametrize("by", [GENES[0], "metagene:2", "signature", "model:clinical"])
def test_row_order_changes_nothing(by):
    needs = {"signature": {"signature": SIGNATURE}, "metagene:2": {"metagenes": 10}}
    settings = {"by": by, "split": "auto" if "model" in by else "best", **needs.get(by, {})}
    shuffled = COHORT.take(np.random.default_rng(1).permutation(len(COHORT)))
    one, other = (survival(cohort, **settings) for cohort in (COHORT, shuffled))
    assert one.summary == other.summary
    pd.testing.assert_frame_equal(one.tables["landmark"], other.tables["landmark"])


def test_nothing_is_claimed_beyond_a_groups_follow_up():
    time = COHORT.outcome.time
    short = (time < 30) & (np.arange(80) % 2 == 0)
    short &= time <= time[short & ~COHORT.outcome.event].max()
    tables = survival(
        replace(COHORT, clinical=COHORT.clinical.assign(short=short * 1.0)), by="short", landmark=50
    ).tables
    assert tables["landmark"]["survival"].isna().tolist() == [False, True]
    assert set(tables["restricted_mean"]["until"]) == {time[short].max()}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"by": "nonesuch"}, "neither a gene nor a clinical column"),
        ({"by": "site", "split": "best"}, "has categories"),
        ({"by": "age", "split": "levels"}, "at most 12 curves"),
        ({"by": "age", "cut": 500}, "patients on both sides"),
        ({"by": "age", "split": "cut"}, "Give a cut"),
        ({"by": "age", "then_by": "site", "within": "medium"}, "Low age, High age"),
        ({"by": "site", "then_by": "site"}, "could not be split again"),
        ({"by": "signature"}, "Choose a signature"),
        ({"by": "signature:fair", "signature": SIGNATURE}, "It has: good, poor"),
        ({"by": "metagene:999", "metagenes": 5}, "Mg1 to Mg5"),
        ({"by": "model:oracle"}, "no model 'oracle'"),
        ({"landmark": 1e4}, "Follow-up ends"),
    ],
)
def test_bad_settings_name_the_cause(settings, message):
    with pytest.raises(PrognosError, match=message):
        survival(COHORT, **settings)


def test_a_name_of_both_a_gene_and_a_column_must_be_told_apart():
    cohort = replace(COHORT, clinical=COHORT.clinical.rename(columns={"age": GENES[0]}), covariates=())
    with pytest.raises(PrognosError, match="both a gene and a clinical column"):
        survival(cohort, by=GENES[0])
    agree(survival(cohort, by=f"clinical:{GENES[0]}").tables["groups"]["value"], COHORT.clinical["age"])


def test_an_example_refuses_its_own_signature_and_its_outcome():
    cohort = load_cohort(example="breast_vantveer78")
    with pytest.raises(PrognosError, match="these very patients"):
        survival(cohort, by="signature", signature="vantveer_metastasis")
    with pytest.raises(PrognosError, match="the outcome itself"):
        survival(cohort, by="time")
    assert survival(cohort, by="stk15").summary == survival(cohort).summary


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "table"),
    [
        (["survival", "--by", "ESR1", "--cut", "-0.1", "--then-by", "AURKA"], "medians"),
        (["cox", "--by", "ESR1", "--adjust", "AURKA", "--subgroups", "AURKA"], "subgroups"),
        (["screen"], "screen"),
    ],
)
def test_commands_write_their_tables(tmp_path, words, table):
    assert main([*words, "--example", "breast_vantveer78", "--out", str(tmp_path)]) == 0
    assert len(pd.read_csv(tmp_path / f"{table}.tsv", sep="\t")) >= 4
    assert (tmp_path / "report.html").exists()


def test_a_score_never_turns_a_coefficients_sign():
    protective = Upload("a.tsv", f"gene\tcoefficient\n{GENES[0]}\t-0.5\n{GENES[1]}\t-0.3\n".encode())
    assert survival(COHORT, by="signature", signature=protective).tables["genes"]["weight"].tolist() == [-0.5, -0.3]
    rows = "".join(f"{gene}\t{'aabb'[n]}\t{(-1) ** n}\n" for n, gene in enumerate(GENES[:4]))
    with pytest.raises(PrognosError, match="both positive and negative"):
        survival(COHORT, by="signature", signature=Upload("b.tsv", f"gene\tgroup\tbeta\n{rows}".encode()))


def test_a_column_in_another_case_is_not_taken_for_a_genes_alias():
    cohort = replace(
        COHORT,
        expression=COHORT.expression.set_axis(["ERBB2", *(f"x{gene}" for gene in GENES[1:])], axis=1),
        clinical=COHORT.clinical.assign(HER2=np.arange(len(COHORT)) % 2.0),
    )
    assert list(sizes(survival(cohort, by="her2"))) == ["HER2 0", "HER2 1"]


def test_a_status_in_words_is_no_factor():
    status = pd.Categorical(np.where(COHORT.outcome.event, "Dead", "Alive"))
    cohort = replace(
        COHORT, clinical=COHORT.clinical.assign(vital=status), outcome=replace(COHORT.outcome, name="vital")
    )
    with pytest.raises(PrognosError, match="the outcome itself"):
        survival(cohort, by="vital")


@pytest.mark.parametrize("column", ["DFS_STATUS", "until_spread"])
def test_a_second_endpoint_is_refused_as_a_factor_and_called_out_as_a_covariate(column):
    time, event = COHORT.outcome.time, COHORT.outcome.event
    values = np.where(event, time / 2, time) if column == "until_spread" else 1.0 * (event | (time > 50))
    cohort = replace(COHORT, clinical=COHORT.clinical.assign(**{column: values, "recurrence_score": time[::-1]}))
    assert clinical_factors(cohort) == [*COHORT.clinical, "recurrence_score"]
    with pytest.raises(PrognosError, match="another endpoint"):
        survival(cohort, by=column)
    assert (
        f"{column} seems to have been recorded" in survival(replace(cohort, covariates=(column,)), by=column).notes[-1]
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [{"by": "grade", "split": "median"}, {"by": "ESR1"}, {"by": "ESR1", "split": "best", "draws": 99}],
    ids=str,
)
def test_the_cut_that_is_named_gives_the_groups_that_are_drawn(settings):
    result = survival(load_cohort(example="breast_unc_gse1992"), **settings)
    cut = float(re.search(r"Split at [a-z (]*(-?[\d.]+)", result.summary)[1])
    groups = result.tables["groups"].dropna()
    assert (groups["value"] > cut).tolist() == groups["group"].str.startswith("High").tolist()
