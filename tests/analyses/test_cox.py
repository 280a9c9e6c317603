from dataclasses import replace

import numpy as np
import pytest

from prognos_core.analyses.cox.models_telling import cox
from prognos_core.analyses.survival.group_comparison_telling import median_split_figure
from prognos_core.analyses.survival.naming import Factors, FactorSettings
from prognos_core.analyses.survival.screen_telling import screen
from prognos_core.data.errors import PrognosError
from prognos_core.stats.regression.ratios import RatioModel
from prognos_core.stats.screens import false_discovery_rate
from prognos_core.stats.survival.proportional_hazards import check_hazards
from tests.cohorts import make_cohort
from tests.reference.survival_cases import COHORTS, EXPLORING, agree, as_cohort

RATIOS = ["hazard_ratio", "low", "high", "p"]
COHORT = make_cohort(150)


def with_gaps(cohort):
    return replace(cohort, clinical=cohort.clinical.assign(age=cohort.clinical["age"].mask(np.arange(len(cohort)) < 7)))


@pytest.mark.parametrize("case", COHORTS)
def test_ratios_subgroups_interactions_and_the_hazards_check_agree_with_r(case):
    result, r = cox(with_gaps(as_cohort(case)), by="x", subgroups=["grade"]), EXPLORING["models"][case]
    ratios, subgroups = (result.tables[name].set_index("model") for name in ("hazard_ratios", "subgroups"))
    agree(ratios.loc["crude", RATIOS], r["crude"], 1e-6)
    agree(ratios.loc["adjusted", RATIOS], r["adjusted"], 1e-6)
    assert f"{r['patients']} of {len(COHORTS[case])} patients have every value" in result.summary
    agree(subgroups.loc["adjusted", RATIOS], r["subgroups"], 1e-6)
    agree(subgroups["interaction_p"].unique(), r["interaction"], 1e-6)
    agree(result.tables["proportional_hazards"][["chi_square", "df", "p"]], r["zph"], 1e-6)
    drawn = {trace.name: trace for trace in result.figures["forest"].data}["Adjusted"]
    agree(np.transpose([drawn.x, drawn.x - drawn.error_x.arrayminus]), np.array(r["adjusted"])[:, :2], 1e-6)


@pytest.mark.parametrize("case", COHORTS)
def test_scaled_residuals_agree_with_cox_zph(case):
    cohort = with_gaps(as_cohort(case))
    columns = [Factors(cohort, FactorSettings()).get(name).column() for name in ("x", *cohort.covariates)]
    residuals = check_hazards(RatioModel.of(columns, cohort.outcome)).residuals
    agree(np.sort(residuals, axis=0), np.sort(EXPLORING["models"][case]["residuals"], axis=0), 1e-5)


def test_crossing_hazards_are_called_out():
    rng = np.random.default_rng(0)
    time = 40 * rng.weibull(np.where(COHORT.clinical["site"] == "left", 0.5, 3))
    result = cox(replace(COHORT, outcome=replace(COHORT.outcome, time=time)), by="age")
    assert "most clearly that of site" in result.summary
    assert result.figures["residuals"].data[0].name == "site: left vs both"


def test_a_separating_covariate_is_named_and_gets_no_ratio():
    spared = ~COHORT.outcome.event & (np.arange(len(COHORT)) % 2 == 0)
    result = cox(replace(COHORT, clinical=COHORT.clinical.assign(spared=spared * 1.0)), adjust=["age", "spared"])
    table = result.tables["hazard_ratios"].set_index("variable")
    assert table.loc["spared", "hazard_ratio"].isna().all()
    assert any(note.startswith("spared: 1 vs 0 (adjusted): separates") for note in result.notes)
    assert np.isfinite(result.figures["forest"].layout.xaxis.range).all()
    rest = cox(COHORT.take(~spared), adjust=["age"]).tables
    agree(table.loc["age (per unit)", RATIOS].iloc[1], rest["hazard_ratios"][RATIOS].iloc[0], 1e-5)
    agree(result.tables["proportional_hazards"]["df"], [1, 0, 1])


def test_a_learned_score_gets_no_wald_test():
    with pytest.raises(PrognosError, match="learned from these patients"):
        cox(COHORT, by="model:clinical")


def test_screen_finds_the_planted_genes_with_the_ratios_of_single_models():
    expression = COHORT.expression.mask(np.random.default_rng(0).random(COHORT.expression.shape) < 0.1)
    expression.iloc[:, -1], expression.iloc[:100, -2] = 3.0, np.nan
    cohort = with_gaps(replace(COHORT, expression=expression))
    result = screen(cohort, adjust=["age", "site"])
    table = result.tables["screen"]
    assert set(table["gene"][:10]) == set(COHORT.genes[:10])
    assert len(table) == len(COHORT.genes) - 2
    agree(table["fdr"], false_discovery_rate(table["p"].to_numpy()))
    single = cox(cohort, by=table["gene"][0], adjust=["age", "site"]).tables["hazard_ratios"]
    columns = [*RATIOS[:3], "patients"]
    agree(table.loc[0, [*columns, "wald_p"]], single[single["model"] == "adjusted"].iloc[0][[*columns, "p"]], 1e-4)
    harmful = result.figures["volcano"].data[2]
    rows = table.iloc[[point[0] for point in harmful.customdata]]
    assert list(harmful.text) == rows["gene"].tolist() != []
    agree([harmful.x, harmful.y], [np.log2(rows["hazard_ratio"]), -np.log10(rows["p"])])
    assert median_split_figure(cohort, table["gene"][0], "FDR").layout.annotations[1].text == "FDR"


def test_a_screen_in_parts_equals_the_whole_for_any_number_of_workers(monkeypatch):
    whole = screen(COHORT, adjust=["age"]).tables["screen"]
    monkeypatch.setattr("prognos_core.analyses.survival.screen._CELLS_IN_A_PART", COHORT.expression.size // 4)
    monkeypatch.setattr("prognos_core.runtime.workers._HEAD_START_SECONDS", 0)
    one, two = (screen(COHORT, adjust=["age"], jobs=jobs).tables["screen"] for jobs in (1, 2))
    assert one.equals(two)
    assert one["gene"].equals(whole["gene"])
    agree(one[RATIOS], whole[RATIOS])


def test_the_methods_cite_cox_and_speak_of_scaling_only_where_there_was_some():
    clinical, gene = cox(COHORT, by="age"), cox(COHORT, by=COHORT.genes[0])
    assert "unit SD" in gene.methods
    assert "unit SD" not in clinical.methods
    assert clinical.citations[0].startswith("Cox DR (1972)")
