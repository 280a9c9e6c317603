import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import prognos_core as prognos
from prognos_core.analyses.catalogue import ANALYSES, load_analysis
from prognos_core.analyses.circularity import Independence
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Classes
from prognos_core.data.paths import ASSETS
from prognos_core.data.sources.source import Upload
from prognos_core.readers.clinical.subgroups import moments_of
from prognos_core.reports.tables import table_bytes
from tests.cohorts import make_cohort

_SURVIVAL = make_cohort(120, 600, gene_effect=0, clinical_effect=0)
_LABELS = np.where(_SURVIVAL.outcome.event, "poor", "good")
NOISE = replace(_SURVIVAL, clinical=_SURVIVAL.clinical.assign(arm=pd.Categorical(_LABELS)))
FIRST = np.arange(120) < 50
QUICK = {"folds": 3, "repeats": 1}
ON_TRIAL = {
    "validate": ("signature", {"models": "ntp", **QUICK}),
    "compare": ("signature", {"models": ("clinical", "ntp"), **QUICK}),
    "overfitting": ("signature", {"model": "ntp", "permutations": 19, **QUICK}),
    "survival": ("signature", {"by": "signature"}),
    "cox": ("signature", {"by": "subtype:nearest"}),
    "random-signatures": ("signature", {"draws": 20}),
    "markers": ("fixed_genes", {"rivals": ["t"], "curves": False, **QUICK}),
    "panel": ("signature", QUICK),
}


def saved(table):
    return Upload("mine.tsv", table_bytes(table))


def derived(cohort, most=2):
    return prognos.derive_signature(cohort, by="arm", fdr=1, most=most).tables["signature"]


def run(name, cohort, table):
    option, settings = ON_TRIAL[name]
    return load_analysis(name)(cohort, **{option: saved(table)}, **settings, jobs=1)


def test_every_analysis_that_takes_a_list_is_tested():
    takers = {name for name in ANALYSES if {"signature", "fixed_genes"} & set(load_analysis(name).settings.options())}
    assert takers == {*ON_TRIAL, "ntp", "fit"}


@pytest.mark.parametrize("name", ON_TRIAL)
def test_a_signature_is_refused_on_a_renamed_and_rounded_subgroup_of_its_patients(name):
    part = NOISE.take(~FIRST)
    ids = pd.Index([f"new{number}" for number in range(len(part))], name="sample")
    copy = replace(part, expression=part.expression.round(2).set_axis(ids), clinical=part.clinical.set_axis(ids))
    with pytest.raises(PrognosError, match="these very patients"):
        run(name, copy, derived(NOISE))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["validate", "survival", "cox", "random-signatures"])
def test_its_own_patients_are_left_out_and_an_unknown_origin_is_in_the_verdict(name):
    table = derived(NOISE.take(FIRST), 10)
    rest = replace(NOISE.take(~FIRST), whole=moments_of(NOISE.expression))  # subtype calls scale on the whole file
    result, others = run(name, NOISE, table), run(name, rest, table)
    left_out = "'mine' was derived from 50 of these patients, so it is judged on the other 70."
    assert result.verdict == replace(others.verdict, cautions=[*others.verdict.cautions, left_out])
    assert "only if" not in others.summary
    assert "hold only if it came from other patients" in run(name, NOISE, table[["gene", "class"]]).summary


def test_some_patients_found_by_few_genes_do_not_clear_the_rest():
    signature = prognos.read_signature(saved(derived(NOISE.take(FIRST))))
    later = NOISE.take(np.arange(30, 120))
    checks = [Independence.of(signature, replace(later, expression=later.expression.iloc[:, :n])) for n in (80, 200)]
    assert [(check.found.sum(), check.checked) for check in checks] == [(20, False), (20, True)]


def test_subtypes_calls_everyone_and_judges_only_the_others():
    own = prognos.ntp(NOISE, signature=saved(derived(NOISE, 30)), truth="arm", draws=100)
    assert not {"errors", "auc", "confusion", "survival"} & set(own.tables)
    assert "log-rank" not in own.summary
    half = prognos.ntp(NOISE, signature=saved(derived(NOISE.take(FIRST), 30)), truth="arm", draws=100)
    assert len(own.tables["predictions"]) == len(half.tables["predictions"]) == 120
    assert half.tables["errors"]["samples"][0] == 70
    assert 0.35 < half.tables["errors"]["rate"][0] < 0.65


def test_a_frozen_signature_is_not_validated_on_the_patients_it_came_from():
    signature = saved(derived(NOISE.take(FIRST), 10))
    file = prognos.fit(NOISE.take(~FIRST), model="ntp", signature=signature).files["model.prognos"]
    own = replace(NOISE, outcome=Classes(_LABELS, "arm", "poor")).take(FIRST)
    with pytest.raises(PrognosError, match="these very patients"):
        prognos.external(own, model=Upload("model.prognos", file))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings", "tables"),
    [
        ("signature", {"by": "arm", "fdr": 1, "most": 3}, "signature markers"),
        ("rank", {}, "signature ranking neighbourhood"),
        ("markers", ON_TRIAL["markers"][1], "signature ranking"),
        ("screen", {}, "screen"),
    ],
)
def test_every_table_of_chosen_genes_knows_its_patients(name, settings, tables):
    result = load_analysis(name)(NOISE.take(FIRST), **settings, jobs=1)
    for table in tables.split():
        signature = prognos.read_signature(saved(result.tables[table]))
        assert (Independence.of(signature, NOISE).found == FIRST).all()


@pytest.mark.parametrize(
    "resave",
    [
        lambda table: table.sort_values("gene").to_csv(),
        lambda table: table.to_csv(sep=";", index=False, quoting=1, na_rep="NA", lineterminator="\r\n"),
        lambda table: table.groupby("class").head(3).to_csv(sep="\t", index=False),
        lambda table: table.drop(columns="class").to_csv(index=False),
        lambda table: table.replace("patients=50&from=0", "patients=x", regex=True).to_csv(index=False),
    ],
    ids=["sorted", "quoted", "shortened", "without classes", "damaged"],
)
def test_fingerprints_survive_saving_again(resave):
    file = saved(derived(NOISE.take(FIRST), 20)).content
    assert b"P00" not in file
    table = pd.read_csv(io.BytesIO(file), sep="\t")
    assert list(table) == ["gene", "class", "fingerprints"]
    signature = prognos.read_signature(Upload("again.csv", resave(table).encode()))
    assert set(signature.classes) <= {"good", "poor", "signature"}
    assert (Independence.of(signature, NOISE).found == FIRST).all()


@pytest.mark.parametrize(
    ("example", "settings"),
    [
        ("leukemia_golub_train", {"signature": "golub_all_aml"}),
        ("breast_vantveer78", {"signature": "vantveer_er"}),
        ("breast_vantveer78", {"signature": ASSETS / "signatures" / "vantveer_metastasis.tsv"}),
        ("breast_vantveer78", {"signature": "msigdb_selection", "by": "signature:VANTVEER_BREAST_CANCER_ESR1_UP"}),
    ],
)
def test_a_bundled_signature_knows_an_uploaded_copy_of_its_patients(example, settings):
    folder = ASSETS / "cohorts" / example
    copy = prognos.load_cohort(expression=folder / "expression.tsv.gz")
    with pytest.raises(PrognosError, match=rf"these very patients \({len(copy)} of"):
        (prognos.survival if "by" in settings else prognos.random_signatures)(copy, **settings)
