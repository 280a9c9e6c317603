import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

from prognos_core.analyses.catalogue import ANALYSES, COMMANDS, load_analysis
from prognos_core.analyses.parts.performance_telling import patients_heatmap
from prognos_core.analyses.result import Key, Verdict
from prognos_core.analyses.titles import readable
from prognos_core.data.errors import PrognosError
from prognos_core.figures.saving.files import figure_sheet
from prognos_core.figures.saving.style import FigureStyle
from prognos_core.frozen.card import rounded_down
from prognos_core.readers.clinical.subgroups import subgroup
from prognos_core.readers.cohort import load_cohort
from prognos_core.reports.study import Entry, Study
from prognos_core.reports.study_files import study_html
from prognos_core.reports.wording import reworded
from tests.analyses.every_run import GRADE, QUICK, RUNS, example, result_of
from tests.cohorts import make_cohort
from tests.figures import gallery

COHORT = make_cohort(40, 20)


def test_levels_and_units_are_named_without_changing_the_data():
    named = COHORT.renamed(variables={"SITE": "Side"}, levels={"site": {"left": "L"}}, units={"age": "years"})
    assert named.digest == COHORT.digest
    assert named.rule("site=left|right") == "Side L or right"
    assert named.rule("age>=50") == "age ≥ 50 years"
    assert named.term("site", "site: left vs both") == "Side: L vs both"
    assert named.term("age", "age (per unit)") == "age (per year)"
    assert named.seen(named.clinical["site"]).eq("L").equals(COHORT.clinical["site"].eq("left"))
    assert not named.renamed(variables={"site": ""}, levels={"site": {"left": " "}}, units={"age": ""}).labels
    with pytest.raises(PrognosError, match="Two levels of 'site' would be called right"):
        COHORT.renamed(levels={"site": {"left": "right"}})


def test_names_are_proposed_from_spelling_and_never_for_codes():
    clinical = pd.DataFrame({"size_cm": [1.5, 2, 3], "t_stage": [1, 2, 1], "er": [0, 1, 1]}, [*"abc"])
    cohort = load_cohort(clinical=clinical, label="er")
    assert list(map(cohort.heading, clinical)) == ["Size (cm)", "T stage", "ER"]
    others = load_cohort(clinical=clinical.set_axis(["age", "pT", "p53_status"], axis=1))
    assert list(map(others.heading, others.clinical)) == ["Age", "pT", "p53 status"]
    assert cohort.describe().endswith("ER: 1 coded 0, 2 coded 1")


def test_no_heading_or_cell_of_a_shown_table_is_a_code_name():
    table = pd.DataFrame({"model": ["prevalidated", "mine"], "metric": "uno_c", "c_index_low": 0.5, "s_01": 1})
    assert list(readable(table)) == ["model", "metric", "Harrell's C, low", "s_01"]
    assert readable(table).iloc[:, :2].to_numpy().tolist() == [
        ["Clinical and boosted genes, weighted", "Uno's C"],
        ["mine", "Uno's C"],
    ]


def drawn_text(part, key=""):
    if isinstance(part, dict):
        return [text for name, value in part.items() if name != "template" for text in drawn_text(value, name)]
    if isinstance(part, list | tuple | np.ndarray):
        return [text for value in part for text in drawn_text(value, key)]
    return [part] if isinstance(part, str) and re.search("(text|name|label|^x|^y)$", key) else []


def seen(result):
    """All that a reader sees."""
    result = reworded(result)
    yield from (result.title, result.summary, result.methods, *result.notes)
    for caption in (*result.table_captions.values(), *result.figure_captions.values()):
        yield from (caption.title, caption.text)
    for name in result.tables.keys() - {"notes", "data_notes", "expression"}:
        table = readable(result.shown.get(name, result.tables[name]))
        words = table.drop(columns=["sample", "gene set", "fingerprints"], errors="ignore").select_dtypes(
            exclude="number"
        )
        yield from map(str, [*table, *set(words.to_numpy().ravel())])
    for name in result.figures.keys() - {"gene_sets"}:
        yield from drawn_text(result.figures[name].to_plotly_json())


CODE_NAME = re.compile(
    r"\b(?:[A-Za-z]+_[a-z]+\w*|er|prevalidated|netrank|node [01]|ER [01]|\d+ 0, \d+ 1|High high)\b"
    r"|\b(?:True|False)\b(?! positive| negative)"
)


def test_every_analysis_is_walked():
    assert {name for name, _ in RUNS} == set(ANALYSES)


@pytest.mark.slow
@pytest.mark.parametrize("number", range(len(RUNS)), ids=[name for name, _ in RUNS])
def test_a_reader_meets_a_short_verdict_and_no_code_name(number):
    result, (_, settings) = result_of(number), RUNS[number]
    assert sorted({text for text in seen(result) if CODE_NAME.search(text)}) == []
    assert len(result.verdict.answer) < 200
    assert 2 <= len(result.verdict.keys) <= 4
    if {"signature", "fixed_genes"} & set(settings):
        assert re.fullmatch(r"Genes of “Breast: .*” measured: \d+ of \d+\.", result.verdict.keys[-1].text)


@pytest.mark.slow
def test_no_kind_of_figure_has_clipped_or_overlapping_text():
    """A property that the translator does not know warns, and so fails here too.

    It is in this file so that one process has the results for both checks.
    """
    assert {name for name, *_ in (*RUNS, *gallery.RUNS)} == set(COMMANDS), "add the analysis to gallery.RUNS"
    kinds, found = set(), {}
    for name, figure, builders in gallery.figures():
        for size in ("auto",) if builders in kinds else ("single", "double", "slide"):
            sheet = figure_sheet(figure, FigureStyle(size))
            found[name, size] = sheet.clashes or (builders not in kinds and gallery.faults(sheet))
        kinds.add(builders)
    assert {key: value for key, value in found.items() if value} == {}
    assert set().union(*kinds) == set(gallery.builders().values()), "add a run that draws it to gallery.RUNS"


def code_names(texts):
    return sorted({text for text in texts if CODE_NAME.search(text)})


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{"model": "ntp", **GRADE}, {"model": "consensus", **QUICK}])
def test_a_card_and_a_sheet_have_no_code_name(settings):
    cohort = example("breast_norway_gse4335")
    fitted = load_analysis("fit")(cohort, **settings)
    sheet = load_analysis("predict")(cohort.take([0]), model=fitted.model, jobs=1)
    assert code_names([*seen(fitted), *seen(sheet)]) == []
    assert "'ridge'" not in fitted.shown["card"].to_string()


def test_a_study_report_has_no_code_name_outside_its_commands():
    cohort, analysis = example(label="er"), load_analysis("inspect")
    page = study_html(Study("A study", [Entry(cohort, analysis.settings(), analysis(cohort, jobs=1))]))
    page = re.sub(r"<(script|style|code|pre)\b.*?</\1>", "", page, flags=re.S)
    assert code_names(re.split("<[^>]*>", page)) == []
    assert "The outcome was ER: 50 negative, 72 positive." in page


def test_a_note_names_a_column_as_readers_know_it():
    cohort = load_cohort(example="breast_unc_gse1992", where=["er=1"], covariates=["er", "age"])
    assert any(note.startswith("'ER' is empty or") for note in load_analysis("inspect")(cohort, jobs=1).notes)


def test_the_event_has_the_words_given_when_freezing_or_predicting():
    cohort = COHORT.renamed(event="status")
    fit, predict = (partial(load_analysis(name), jobs=1) for name in ("fit", "predict"))
    named = fit(cohort, model="clinical", predicts="graft loss", folds=3, repeats=1)
    assert "predict" in named.verdict.answer.partition("graft loss")[2].partition("graft loss")[0]
    assert [text for text in seen(named) if re.search("(of|predicts?|for) the event(?! rate)", text)] == []
    sheet = partial(predict, cohort.take([0]), model=fit(cohort, model="clinical", folds=3, repeats=1).model)
    assert "`disease`, `predicts`" in sheet().notes[-1]
    assert (
        "Kidney failure. The model predicts graft loss"
        in sheet(disease="Kidney failure", predicts="graft loss").tables["sheet"].to_csv()
    )
    assert "graft loss" in sheet(model=named.model, predicts="death").summary


def test_measured_times_are_rounded_and_chosen_ones_are_not():
    outcome = replace(COHORT.outcome, unit="years")
    assert [outcome.about(8.854), outcome.about(59.26), outcome.at(2.25)] == ["8.9 years", "59.3 years", "2.25 years"]
    assert [rounded_down(limit) for limit in (8.854, 2.25, 1826.7)] == [8.8, 2.25, 1826]


@pytest.mark.parametrize("name", ["survival", "cox"])
@pytest.mark.parametrize(("sign", "side"), [(1, "high"), (-1, "low")])
def test_the_answer_gives_the_direction(name, sign, side):
    cohort = make_cohort(150, 20, gene_effect=0).renamed(event="relapse")
    risk = -sign * (np.log(cohort.outcome.time) + np.random.default_rng(0).normal(size=150))
    arm = pd.Categorical(np.where(risk > np.median(risk), "a", "b"))
    cohort = replace(cohort, expression=cohort.expression.assign(AURKA=risk), clinical=cohort.clinical.assign(arm=arm))
    run = partial(load_analysis(name), cohort.renamed(levels={"arm": {"a": "high", "b": "low"}}), jobs=1)
    assert re.match(f"Patients with {side}(er)? AURKA relapse sooner", run(by="AURKA").verdict.answer)
    assert run(by="arm").verdict.answer.startswith(f"Patients in the group “arm {side}” relapse sooner")


@pytest.mark.parametrize("few", [False, True])
def test_the_flow_gives_a_filter_in_words_unless_it_may_pick_out_patients(few):
    cohort = subgroup(example(), ["er=1"])
    result = load_analysis("inspect")(cohort.take(np.arange(4)) if few else cohort, jobs=1)
    assert "Not in the subgroup er=1" in set(result.tables["flow"]["step"])
    assert f"Not in the subgroup {'er=1' if few else 'ER positive'}" in set(result.shown["flow"]["step"])


def test_predicted_classes_and_outcome_tracks_have_their_levels_names():
    cohort = example(label="er")
    model = load_analysis("fit")(cohort, model="ridge", **QUICK).model
    result = load_analysis("predict")(cohort, model=model, jobs=1)
    assert {"0", "1"} <= set(result.tables["predictions"]["class"])
    assert {"negative", "positive"} <= set(result.shown["predictions"]["class"])
    figure = patients_heatmap(cohort, ["AURKA"], "Score", cohort.expression["AURKA"])
    assert any("positive" in text for text in drawn_text(figure.to_plotly_json()))


def test_a_verdict_shows_users_text_as_text_and_explains_its_terms():
    verdict = Verdict("<b>A.", [Key.of("Harrell's C", "0.7 (95% CI 0.6 to 0.8)")], ["<i>B."], ["<u>C."])
    assert verdict.text == "<b>A. Harrell's C: 0.7 (95% CI 0.6 to 0.8). <i>B. <u>C."
    assert verdict.lines == "<b>A.\n  Harrell's C: 0.7 (95% CI 0.6 to 0.8).\nCaution: <i>B.\n<u>C."
    shown, _, folded = verdict._repr_html_().partition("<details>")
    assert all(text in shown for text in ("&lt;b&gt;A.", "&lt;i&gt;B.", '<abbr title="Of two patients'))
    assert "&lt;u&gt;C." in folded
