import numpy as np
import pandas as pd
import pytest

from prognos_core.analyses.subtypes.known_labels import propose_matches
from prognos_core.analyses.subtypes.ntp import NO_CALL
from prognos_core.analyses.subtypes.ntp_telling import ntp
from prognos_core.analyses.subtypes.signature_telling import derive_signature
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.readers.cohort import load_cohort
from prognos_core.reports.tables import matrix_upload, table_bytes
from tests.cohorts import make_cohort


@pytest.fixture(scope="module")
def unc():
    return load_cohort(example="breast_unc_gse1992")


@pytest.fixture(scope="module")
def result(unc):
    return ntp(unc, signature="vantveer_er", truth="er", tracks=("age",))


def calls(result):
    return result.tables["predictions"].set_index("sample")


def from_folder(folder, **settings):
    return load_cohort(expression=folder / "expression.tsv.gz", clinical=folder / "clinical.tsv", **settings)


def test_golub_test_set(external):
    result = ntp(from_folder(external / "leukemia_golub_test34", label="class"), signature="golub_all_aml")
    everyone, confident = result.tables["errors"].itertuples()
    assert everyone.samples == 34
    assert confident.errors <= everyone.errors <= 3


def test_genepatterns_labels(external):
    formats = external / "formats"
    cohort = load_cohort(expression=formats / "NTP_sorted.dataset.gct", scale="log")
    made = calls(ntp(cohort, signature=formats / "Hoshida_Survival_signature.txt"))["class"]
    expected = pd.read_csv(formats / "NTP_sample_info.txt", sep="\t", index_col=0, dtype=str)["predict.label"]
    assert len(expected) == 82
    assert pd.crosstab(expected, made).to_numpy().max(axis=1).sum() == 82
    assert made[expected.index[expected == "1"]].iloc[0] in ("1", "poor")


def test_cmscaller(external, unc):
    expected = pd.read_csv(external / "reference/cmscaller_unc_smid.tsv", sep="\t", index_col=0)
    made = calls(ntp(unc, signature="smid_breast_subtypes", draws=5000)).loc[expected.index]
    assert made["class"].tolist() == expected["class"].tolist()
    assert made["distance"].to_numpy() == pytest.approx(expected["distance"], abs=1e-7)
    mean = (made["p"] + expected["p"]) / 2
    assert ((made["p"] - expected["p"]).abs() <= 4 * np.sqrt(2 * mean * (1 - mean) / 5000)).all()


def test_corrections_and_no_call(result):
    table = calls(result).sort_values("p")
    steps = table["p"].to_numpy() * 124 / np.arange(1, 125)
    assert table["fdr"].to_numpy() == pytest.approx(np.minimum.accumulate(steps[::-1])[::-1])
    assert table["bonferroni"].to_numpy() == pytest.approx(np.minimum(124 * table["p"], 1))
    assert (table["call"] == NO_CALL).tolist() == (table["fdr"] >= 0.05).tolist()
    assert any("Bonferroni" in note for note in result.notes)


def test_the_heatmap_is_ordered_and_holds_z_scores(result, unc):
    cells, *tracks = (trace for trace in result.figures["heatmap"].data if trace.type == "heatmap")
    ordered = calls(result).loc[list(cells.x)]
    assert ordered["class"].is_monotonic_increasing
    assert ordered.loc[ordered["class"] == "ER_neg", "distance"].is_monotonic_increasing
    assert ordered.loc[ordered["class"] == "ER_pos", "distance"].is_monotonic_decreasing
    gene = unc.expression["ESR1"]
    assert cells.z[cells.y.index("ESR1")] == pytest.approx(((gene - gene.mean()) / gene.std())[ordered.index], abs=1e-6)
    assert [track.name for track in tracks] == ["Call", "−log10 FDR", "ER", "Age"]


def test_the_roc_curve_has_the_area_of_the_table(result):
    (curve,) = result.figures["roc"].data
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(result.tables["auc"]["auc"][0])


def test_a_swapped_matching_is_not_flipped_back(result, unc):
    swapped = ntp(unc, signature="vantveer_er", truth="er", match=("1=ER_neg", "0=ER_pos"))
    assert swapped.tables["auc"]["auc"][0] == pytest.approx(1 - result.tables["auc"]["auc"][0])


@pytest.mark.parametrize(
    ("column", "levels", "classes", "matched"),
    [
        ("ER status", "0 1", "ER_neg ER_pos", {"0": "ER_neg", "1": "ER_pos"}),
        ("class", "HER2+ HER2-", "HER2_neg HER2_pos", {"HER2+": "HER2_pos", "HER2-": "HER2_neg"}),
        ("pam50", "lum_a other", "LumA LumB", {"lum_a": "LumA"}),
        ("er", "0 1", "0 1", {"0": "0", "1": "1"}),
        ("er", "0 1", "ALL AML", {}),
        ("er", "0 1", "good poor", {}),
        ("er", "0 1", "1 2", {}),
        ("node", "0 1", "ER_neg ER_pos", {}),
        ("er_negative", "0 1", "ER_neg ER_pos", {}),
        ("class", "good poor", "high_grade low_grade", {}),
    ],
)
def test_levels_are_matched_by_name_only(column, levels, classes, matched):
    assert propose_matches(levels.split(), classes.split(), column) == matched


@pytest.mark.parametrize(("signature", "match"), [("vantveer_metastasis", ()), ("vantveer_er", ("0=", "1="))])
def test_no_error_rate_without_matched_levels(unc, signature, match):
    result = ntp(unc, signature=signature, truth="er", match=match, draws=100)
    assert "Wrong" not in result.summary
    assert not {"errors", "auc"} & set(result.tables)
    assert result.tables["confusion"]["samples"].sum() == 122


@pytest.mark.slow
def test_one_sample_against_a_reference_is_called_as_in_a_batch(unc):
    settings = {"signature": "smid_breast_subtypes", "reference": matrix_upload(unc.take(np.arange(60)))}
    batch = calls(ntp(unc.take(np.arange(60, 124)), **settings))
    for sample in batch["p"].nlargest(2).index:
        alone = calls(ntp(unc.take(unc.samples == sample), **settings))
        assert alone.loc[sample, ["class", "p"]].tolist() == batch.loc[sample, ["class", "p"]].tolist()


def test_a_few_samples_need_a_reference(unc):
    with pytest.raises(PrognosError, match="`reference`"):
        ntp(unc.take(np.arange(3)), signature="vantveer_er")


@pytest.mark.slow
def test_a_reference_on_another_scale_is_refused(unc):
    with pytest.raises(PrognosError, match="not on one scale"):
        ntp(load_cohort(example="breast_duke_gse3143"), signature="vantveer_er", reference=matrix_upload(unc))


def test_a_signature_that_is_not_measured_is_refused_with_both_id_styles():
    with pytest.raises(PrognosError, match=r"0 of 1.*xx1.*probe map"):
        ntp(make_cohort(), signature=Upload("s.tsv", b"gene\tclass\nxx1\ta\nxx2\tb\n"))


@pytest.mark.parametrize("as_published", [False, True])
def test_a_derived_signature_classifies_other_patients(as_published):
    golub = load_cohort(example="leukemia_golub_train")
    odd = np.arange(38) % 2 == 1
    table = derive_signature(golub.take(odd), fdr=0.1, as_published=as_published).tables["signature"]
    errors = ntp(golub.take(~odd), signature=Upload("derived.tsv", table_bytes(table))).tables["errors"]
    assert errors["errors"][0] <= 3


def test_the_verdict_counts_samples_whose_label_has_no_class(unc):
    summary = ntp(unc, signature="vantveer_er", truth="er", match=("1=ER_pos",), draws=100).summary
    assert f"{(unc.clinical['er'] == 0).sum()} samples are not judged" in summary


@pytest.mark.slow
def test_a_call_does_not_depend_on_the_filter():
    cohorts = (load_cohort(example="breast_unc_gse1992", where=where) for where in ((), "er=1"))
    whole, part = (ntp(each, signature="vantveer_er").tables["predictions"].set_index("sample") for each in cohorts)
    assert len(part) == 72
    assert part["distance"].to_numpy() == pytest.approx(whole.loc[part.index, "distance"].to_numpy())


def test_renaming_reaches_words_and_figures_and_calls_nothing_again(result, unc, monkeypatch):
    derived = derive_signature(unc, by="er", most=5)
    monkeypatch.setattr("prognos_core.methods.encoding.GeneScaler.usable", None)
    names = {"er": "ER status", "age": "Age at surgery"}
    renamed = result.renamed(event="relapse", variables=names)
    assert "Time to relapse" in renamed.summary
    assert "against ER status:" in renamed.summary
    assert {trace.name for trace in renamed.figures["heatmap"].data} >= set(names.values())
    assert "Known: ER status" in renamed.figures["confusion"].to_json()
    assert "each level of ER status" in derived.renamed(variables=names).methods
