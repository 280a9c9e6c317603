"""Clinical tables that cannot be right are questioned, and each answer gives the true outcome."""

import shlex
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from prognos_core.analyses.cox.models_telling import cox
from prognos_core.cli import main
from prognos_core.data.errors import PrognosError
from prognos_core.frozen.suitability import align
from prognos_core.methods.encoding import Variable
from prognos_core.readers.clinical.proposals import propose_outcome
from prognos_core.readers.inputs import read_files
from prognos_core.readers.settings import DataSettings
from tests.readers.made_up import SURVIVAL, file, load, matrix, noted, refusal, table

N = 40
_RANDOM = np.random.default_rng(0)
DAYS = _RANDOM.integers(30, 4000, N)
DEAD = np.arange(N) % 5 < 3
AGE = _RANDOM.integers(40, 85, N)
STATUS = np.where(DEAD, "Dead", "Alive")
SURGERY = pd.Timestamp("2005-01-01") + pd.to_timedelta(_RANDOM.integers(0, 1500, N), "D")
END = SURGERY + pd.to_timedelta(DAYS, "D")
SEEN = END - pd.to_timedelta(DEAD * (DAYS // 2), "D")


def dates(days, where=True):
    return np.where(where, days.strftime("%Y-%m-%d"), "")


def with_cells(values, cells):
    return [cells.get(at, value) for at, value in enumerate(values)]


def assert_true_outcome(cohort):
    assert cohort.outcome.y.tolist() == list(zip(DEAD, DAYS, strict=True))


def answered(text, *, answer=0, **settings):
    """The question, and the cohort that one of its answers gives."""
    question = refusal(None, text, **settings)
    return question, load(None, text, **settings | question.answers[answer].values)


@pytest.mark.parametrize(("lost", "words"), [(~DEAD, "too poor"), (DEAD, "too good")])
def test_exclusions_that_fall_on_one_side_are_questioned(lost, words):
    lost = lost & (np.arange(N) < 20)
    question, cohort = answered(table(time=np.where(lost, "", DAYS), event=STATUS), **SURVIVAL)
    assert words in str(question)
    assert f"S{lost.argmax() + 1}," in str(question)
    assert len(cohort) == N - lost.sum()


@pytest.mark.parametrize("living", ["", "none", "Not dead", "0"])
def test_a_cause_of_death_shows_a_reversed_status(living):
    causes = np.where(DEAD, np.where(DAYS % 2, "cancer", "stroke"), living)
    question, cohort = answered(table(time=DAYS, event=1 - DEAD, cause_of_death=causes), **SURVIVAL)
    assert "cause_of_death" in str(question)
    assert_true_outcome(cohort)
    assert_true_outcome(load(None, table(time=DAYS, event=STATUS, cause_of_death=causes), **SURVIVAL))


def test_a_follow_up_of_zero_for_the_living_is_questioned():
    text = table(time=np.where(DEAD, DAYS, 0), event=STATUS)
    assert "is 0 for most who had no event: 16 patients (S4," in str(refusal(None, text, **SURVIVAL))


def test_a_status_left_empty_for_most_of_the_living_is_questioned():
    text = table(time=DAYS, event=with_cells(np.where(DEAD, "1", ""), {3: 0}))
    assert "is empty for 15 patients (S5," in str(refusal(None, text, **SURVIVAL))


def test_a_date_of_death_as_a_spreadsheets_day_number():
    start = (SURGERY - pd.Timestamp("1899-12-30")).days
    text = table(surgery=start, DOD=np.where(DEAD, start + DAYS, ""), last_seen=start + DAYS, event=STATUS)
    assert_true_outcome(load(None, text, time="DOD", event="event"))


def test_exclusions_that_fall_evenly_are_not():
    assert len(load(None, table(time=np.where(np.arange(N) < 10, "", DAYS), event=STATUS), **SURVIVAL)) == 30


@pytest.mark.parametrize(
    "witness",
    [
        {"cause": np.where(DEAD, "Died of Disease", "Living")},
        {"date_of_death": dates(END, DEAD)},
        {"dead": DEAD.astype(int)},
    ],
)
@pytest.mark.parametrize("name", ["overall_survival", "status"])
def test_a_status_that_another_column_reverses(name, witness):
    question, cohort = answered(table(time=DAYS, **{name: 1 - DEAD}, **witness), time="time", event=name)
    assert question.suggested
    assert f"By column '{next(iter(witness))}'" in str(question)
    assert_true_outcome(cohort)


def test_single_patients_who_are_both_alive_and_dead_are_named():
    text = table(time=DAYS, event=STATUS, DOD=with_cells(dates(END, DEAD), {3: "2012-01-30"}))
    assert "for 1 patient (S4). S4 has 'Alive' and '2012-01-30'" in str(refusal(None, text, **SURVIVAL))


def test_the_dead_may_be_censored_for_relapse_and_for_death_from_the_disease():
    of_disease = (DEAD & (np.arange(N) % 2 == 0)).astype(int)
    text = table(time=DAYS, vital_status=STATUS, dss_event=of_disease, relapse=of_disease)
    assert [load(None, text, time="time", event=name).outcome.event.sum() for name in ("dss_event", "relapse")] == [
        12,
        12,
    ]


@pytest.mark.parametrize(
    ("name", "dead", "alive"),
    [
        ("Censor (alive=0; dead=1)", 1, 0),
        ("Status (0=dead, 1=alive)", 0, 1),
        ("Death (1 = yes, 2 = no)", 1, 2),
        ("status (1 censored / 0 event)", 0, 1),
        ("status: 0=deceased", 0, 1),
    ],
)
def test_a_coding_in_the_header_is_followed_and_the_opposite_questioned(name, dead, alive):
    text = table(time=DAYS, **{name: np.where(DEAD, dead, alive)})
    assert_true_outcome(load(None, text, time="time", event=name))
    assert_true_outcome(answered(text, time="time", event=name, event_value=alive)[1])


def test_a_column_called_censor_gets_no_suggestion_without_evidence():
    assert not refusal(None, table(time=DAYS, Censor=DEAD.astype(int)), time="time", event="Censor").suggested


def test_choosing_dead_does_not_censor_died():
    text = table(time=DAYS, event=with_cells(STATUS, {0: "Died", 3: "Alive with disease"}))
    assert_true_outcome(load(None, text, **SURVIVAL))
    assert_true_outcome(answered(text, event_value="Dead", **SURVIVAL)[1])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("values", "code"),
    [(AGE, 999), (AGE, -9), (AGE, -1), (AGE, 999.9), (AGE % 3 + 1, 9), (AGE % 20, 99), (DAYS[::-1], 9999)],
)
def test_a_code_for_unknown_among_real_values(values, code):
    text = table(time=DAYS, event=STATUS, x=with_cells(values, {4: code, 9: code}))
    question, cohort = answered(text, covariates="x", **SURVIVAL)
    assert f"has {code} for 2 patients (S5, S10)" in str(question)
    np.testing.assert_array_equal(cohort.clinical["x"], with_cells(values, {4: np.nan, 9: np.nan}))
    assert load(None, text, covariates="x", accept="x", **SURVIVAL).clinical["x"]["S5"] == code


@pytest.mark.parametrize(("values", "real"), [(AGE, 99), (DAYS, 999), (AGE % 8, 9), (AGE - 60, -9)])
def test_the_same_numbers_pass_where_they_fit(values, real):
    assert load(None, table(x=with_cells(values, {4: real})), covariates="x").clinical["x"]["S5"] == real


@pytest.mark.parametrize("cell", [">89", 999])
def test_a_doubtful_cell_stops_every_use_of_its_column_alike(cell):
    text = table(time=DAYS, event=STATUS, x=DAYS % 7, age=with_cells(AGE, {4: cell}))
    question = str(refusal(None, text, covariates="age", **SURVIVAL))
    assert str(refusal(None, text, where="age>50", **SURVIVAL)) == question
    for settings in ({"by": "age"}, {"by": "x", "adjust": "age"}):
        with pytest.raises(PrognosError) as caught:
            cox(load(None, text, **SURVIVAL), **settings)
        assert str(caught.value) == question


def test_a_model_does_not_fill_in_a_doubtful_cell():
    trained = load(None, table(time=DAYS, event=STATUS, age=AGE), covariates="age", **SURVIVAL)
    frozen = SimpleNamespace(variables=[Variable.learn(trained.clinical["age"])])
    with pytest.raises(PrognosError, match="has >89 for 1 patient"):
        align(frozen, load(None, table(age=with_cells(AGE, {4: ">89"}))))


def test_a_study_given_as_loose_files_brings_its_clinical_table():
    genes = matrix(["TP53"], [f"S{n + 1}" for n in range(N)])
    study = {"data_mrna.txt": genes, "data_cna.txt": genes, "meta_study.txt": "name: x"}
    study["data_clinical_patient.txt"] = table(time=DAYS, event=STATUS)
    assert_true_outcome(load([file(text, name) for name, text in study.items()], **SURVIVAL))


def test_the_flags_that_a_question_names_answer_it(tmp_path, capsys):
    (path := tmp_path / "c.tsv").write_text(table(time=DAYS, event=STATUS, age=with_cells(AGE, {4: ">89"})))
    words = ["inspect", "--clinical", str(path), "--covariates", "age", "--out", str(tmp_path / "out")]
    assert main(words) == 2
    flags = shlex.split(capsys.readouterr().err.partition("Answer with ")[2].partition(" (")[0])
    assert main([*words, *flags]) == 0
    assert load(None, path, read_as=flags[1]).clinical["age"].tolist() == with_cells(AGE, {4: 89})


@pytest.mark.parametrize("typed", ["%d/%m/%Y", "%m/%d/%Y"])
def test_dates_that_a_spreadsheet_half_swapped(typed):
    def opened(days):
        return np.where(days.day <= 12, days.strftime("%Y-%d-%m"), days.strftime(typed))

    question, cohort = answered(table(surgery=opened(SURGERY), time=opened(END), event=STATUS), **SURVIVAL)
    assert "swapped day and month" in str(question)
    assert_true_outcome(cohort)
    mixed = np.where(DEAD, dates(END), END.strftime(typed))
    assert_true_outcome(load(None, table(surgery=dates(SURGERY), time=mixed, event=STATUS), **SURVIVAL))


def test_a_point_between_thousands():
    cells = [f"{days / 1000:g}" if days >= 1000 else days for days in DAYS]
    assert_true_outcome(answered(table(time=cells, event=STATUS), **SURVIVAL)[1])
    years = np.where(DEAD, (DAYS / 500).round(3), 10)
    assert load(None, table(time=np.where(DEAD, years, 5), event=STATUS), **SURVIVAL).outcome.time[0] == years[0]


@pytest.mark.parametrize(("time", "event"), [("DFS_DAYS", "OS_STATUS"), ("rfs_time", "event")])
def test_a_time_and_a_status_of_different_endpoints(time, event):
    relapse = np.where(np.arange(N) % 2, DAYS // 3, DAYS)
    text = table(
        OS_DAYS=DAYS, OS_STATUS=STATUS, DFS_DAYS=relapse, rfs_time=relapse, event=DEAD * 1, rfs_event=np.arange(N) % 2
    )
    question, cohort = answered(text, time=time, event=event)
    assert "different endpoints" in str(question)
    assert cohort.outcome.columns in (("OS_DAYS", "OS_STATUS"), ("rfs_time", "rfs_event"))


def test_no_events_and_impossible_follow_up():
    assert "none of 40 patients had" in str(refusal(None, table(time=DAYS, event=[0] * N), **SURVIVAL))
    assert "calendar years" in str(refusal(None, table(time=END.year, event=STATUS), **SURVIVAL))
    assert answered(table(months=DAYS, event=STATUS), time="months", event="event")[1].outcome.unit == "days"
    text = table(dob=dates(SURGERY - pd.Timedelta(days=22000)), time=dates(END), event=STATUS)
    assert "Add a column" in str(refusal(None, text, **SURVIVAL))
    assert "over 60 years" in str(refusal(None, text, start="dob", **SURVIVAL))


HOSPITAL = {"Date of surgery": dates(SURGERY), "Status": STATUS}
WEEK_LATER = dates(SURGERY + pd.Timedelta(days=7))


@pytest.mark.parametrize(
    "columns",
    [
        {"Date of discharge": WEEK_LATER, "Date last seen": dates(END)},
        {"Date of recurrence": WEEK_LATER, "Date of last follow-up": dates(END)},
        {"Last follow-up": dates(SEEN), "DOD": dates(END, DEAD)},
        {"Chemo start": WEEK_LATER, "DOB": dates(SURGERY - pd.Timedelta(days=20000)), "Last seen / died": dates(END)},
        {"Days in hospital": DAYS % 20, "Marital status": ["single", "married"] * 20, "Last contact": dates(END)},
    ],
)
def test_the_proposed_outcome_of_a_hospitals_table(columns):
    text = table(**columns, **HOSPITAL)
    cohort = load(None, text, **propose_outcome(read_files(DataSettings(clinical=file(text)))))
    assert_true_outcome(cohort)
    assert "Follow-up runs from 'Date of surgery' to" in noted(cohort)


def test_no_time_is_proposed_where_none_is_known():
    text = table(**HOSPITAL, **{"Date of discharge": WEEK_LATER})
    assert propose_outcome(read_files(DataSettings(clinical=file(text)))) == {"event": "Status"}


@pytest.mark.parametrize(
    ("time", "columns"),
    [
        ("Last seen", {"Last seen": dates(SEEN), "DOD": dates(END, DEAD)}),
        ("Discharge", {"Discharge": WEEK_LATER, "Last seen": dates(END)}),
    ],
)
def test_follow_up_that_ends_before_later_news(time, columns):
    assert_true_outcome(answered(table(**HOSPITAL, **columns), time=time, event="Status")[1])


def test_rows_of_one_patient_merge_where_they_agree_on_the_columns_in_use():
    first = table(time=np.where(DEAD, DAYS, "'--"), event=STATUS, treatment=["drug"] * N)
    second = table(time=DAYS, event=np.char.lower(STATUS), treatment=["radiation"] * N)
    text = first + second.partition("\n")[2]
    assert_true_outcome(load(matrix(["TP53"], [f"S{n + 1}" for n in range(N)]), text, **SURVIVAL))
    question, cohort = answered(text, answer=1, covariates="treatment", **SURVIVAL)
    assert "S1 has 'drug' in clinical.txt, line 2; 'radiation' in clinical.txt, line 42" in str(question)
    assert set(cohort.clinical["treatment"]) == {"radiation"}


def test_a_gdc_table_with_prefixed_columns_and_follow_up_in_one_row_only():
    patient = {
        "project.project_id": "TCGA-XX",
        "cases.submitter_id": [f"TCGA-AA-{n:04}" for n in range(N)],
        "demographic.vital_status": STATUS,
        "demographic.days_to_death": np.where(DEAD, DAYS, "'--"),
        "diagnoses.days_to_last_known_disease_status": DAYS // 3,
    }
    rows = [pd.DataFrame(patient | {"diagnoses.days_to_last_follow_up": days}) for days in ("'--", DAYS)]
    text = pd.concat(rows).to_csv(sep="\t", index=False)
    assert_true_outcome(load(None, text, **propose_outcome(read_files(DataSettings(clinical=file(text))))))


def test_a_column_of_centres_is_no_id_to_merge_by():
    text = pd.DataFrame({"hospital": ["North", "South"] * 20, "time": DAYS, "event": STATUS}).to_csv(index=False)
    assert refusal(None, text, **SURVIVAL).setting == "id_column"


def test_two_files_that_disagree():
    old = file(table(time=with_cells(DAYS, {2: 11}), event=STATUS), "old.tsv")
    files = [old, file(table(time=DAYS * 1.0), "new.tsv")]
    assert "old.tsv and new.tsv disagree on 'time' for S3." in noted(load(None, files))
    assert_true_outcome(answered(files, answer=1, **SURVIVAL)[1])


@pytest.mark.parametrize("lines", ["\tdays\t\tyears\n", "sample\tfutime\tstatus\tage\nCDE:1\tCDE:2\tCDE:3\tCDE:4\n"])
def test_further_header_lines_are_no_patients(lines):
    header, _, rows = table(time=DAYS, event=STATUS, age=AGE).partition("\n")
    assert_true_outcome(load(None, f"{header}\n{lines}{rows}", **SURVIVAL))


def test_a_first_patient_with_a_word_is_no_header():
    assert len(load(None, table(age=with_cells(AGE, {0: "old"})))) == N
