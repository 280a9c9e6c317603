"""What is exported of a model must give its predictions without Prognos."""

import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prognos_core.analyses.patient.fit_telling import fit
from prognos_core.analyses.patient.predict_telling import predict
from prognos_core.methods.catalogue import LINEAR
from prognos_core.methods.netrank.marker_panel import MarkerPanel
from prognos_core.readers.cohort import load_cohort
from prognos_core.reports.folder import result_files
from tests.cohorts import make_cohort
from tests.frozen.write_fixtures import QUICK

CASES = [
    *((name, True, {}) for name in LINEAR),
    ("lasso", False, {}),
    ("clinical", False, {}),
    ("sum", True, {"as_published": True, "set": ["sum.n_steps=30"]}),
    ("consensus", True, {}),
]


def by_hand(equation, patient):
    total = 0.0
    for term in equation.itertuples():
        value = 1 if term.kind == "constant" else patient[term.variable]
        if pd.notna(value):
            value = json.loads(term.coding)[value] if pd.notna(term.coding) else value
            total += term.coefficient * (value - term.centre) / term.scale
    return total


@pytest.mark.slow
@pytest.mark.parametrize(("name", "survival", "settings"), CASES)
def test_the_exported_tables_alone_give_the_predictions(name, survival, settings):
    result = fit(make_cohort(50, 40, survival), model=name, **QUICK, **settings)
    files = dict(result_files(result, report=False))
    equation, baseline = (pd.read_csv(io.BytesIO(files[f"{each}.tsv"]), sep="\t") for each in ("equation", "baseline"))
    patients = make_cohort(8, 40, survival, seed=1)
    patients.clinical.iloc[0] = patients.expression.iloc[1, 0] = np.nan
    risk = np.array([by_hand(equation, patient) for _, patient in patients.features().iterrows()])
    for time in (result.model.card.horizon, 7.3) if survival else (None,):
        expected = result.model.predict(patients, at=time)
        row = baseline[baseline["time"] <= time].iloc[-1] if survival else baseline.iloc[0]
        linear = row["slope"] * risk
        probability = (
            1 - row["survival"] ** np.exp(linear) if survival else 1 / (1 + np.exp(-row["intercept"] - linear))
        )
        assert risk == pytest.approx(expected["risk"].to_numpy(), abs=1e-9)
        assert probability == pytest.approx(expected["probability"].to_numpy(), abs=1e-9)


@pytest.mark.parametrize(("name", "genes", "has_equation"), [("knn", 40, False), ("ridge", 80, True)])
def test_only_a_short_linear_model_has_a_calculator(name, genes, has_equation):
    result = fit(make_cohort(50, genes), model=name, **QUICK)
    assert ("equation" in result.tables) == has_equation
    assert "calculator.html" not in result.files
    assert "nomogram" not in result.figures


@pytest.mark.slow
@pytest.mark.parametrize("survival", [True, False])
def test_the_nomogram_read_with_a_ruler_gives_the_risk(survival):
    result = fit(make_cohort(150, 40, survival), model="lasso", set=["lasso.n_genes=4"], **QUICK)
    axes = {trace.name: pd.Series(trace.x, trace.text) for trace in result.figures["nomogram"].data}

    card = result.model.card
    scale = axes[f"Risk, {card.at(card.horizon)}" if survival else "Risk"]

    def ruler(name, value):
        ticks = axes[name].rename(float).sort_index()
        assert ticks.index[0] <= value <= ticks.index[-1]
        return np.interp(value, ticks.index, ticks)

    patients = make_cohort(5, 40, survival, seed=2)
    expected = result.model.predict(patients)["probability"]
    for sample, patient in patients.features().iterrows():
        points = sum(axes[name][patient[name]] for name in ("grade", "site"))
        points += sum(ruler(name, patient[name]) for name in ("age", *result.model.parts.genes))
        risks = [float(text[:-1]) / 100 for text in scale.index]
        assert np.interp(ruler("Total points", points), scale, risks) == pytest.approx(expected[sample], abs=0.015)


def test_the_nomogram_and_the_equation_say_what_a_code_stands_for():
    result = fit(load_cohort(example="breast_unc_gse1992"), model="clinical", **QUICK)
    axes = {trace.name: list(trace.text) for trace in result.figures["nomogram"].data}
    # From the fewest points to the most.
    assert (axes["ER"], axes["Lymph nodes"]) == (["positive", "negative"], ["negative", "positive"])
    assert {"Age (years)", "Risk, 24 months"} <= set(axes)
    assert "ER: 0 is negative, 1 is positive." in result.table_captions["equation"].text


@pytest.mark.slow
def test_a_frozen_panel_asks_only_for_what_it_kept_and_predicts_as_it_was_validated():
    def stained(cohort):
        stain = cohort.expression.iloc[:, :10].mean(axis=1)
        return replace(cohort, clinical=cohort.clinical.assign(stain=stain))

    cohort, patients = stained(make_cohort(120, 40, gene_effect=1.5)), stained(make_cohort(30, 40, seed=1))
    markers = sorted(["stain", *cohort.genes[[0, 1, 20, 21]]])
    model = fit(cohort, model="panel", candidates=markers, **QUICK).model

    def columns(each):
        return each.clinical.join(each.expression[[name for name in markers if name != "stain"]])

    whole = MarkerPanel(markers=markers, clinical=(*markers, *cohort.covariates)).fit(columns(cohort), cohort.target())
    asked = {*model.parts.genes, *(variable.name for variable in model.parts.needed)}
    assert asked == set(whole.kept_) < {*markers, *cohort.covariates}
    assert "stain" in asked
    assert len(model.parts.genes)
    assert any("chosen on other patients" in note for note in model.card.notes)

    few = replace(
        patients, clinical=patients.clinical[[name for name in patients.clinical if name in asked]], covariates=()
    )
    table = model.predict(few)
    assert table["probability"].to_numpy() == pytest.approx(whole.predict_event(columns(patients)).value[:, 0])
    assert predict(patients.take([0]), model=model).tables["predictions"]["risk"][0] == table["risk"].iloc[0]
