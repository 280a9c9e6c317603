"""Reading delayed entry and a competing event."""

import numpy as np
import pytest

from prognos_core.analyses.catalogue import COMMANDS, load_analysis
from prognos_core.analyses.honouring import HONOURS, refuse_unhonoured
from prognos_core.data.errors import PrognosError
from prognos_core.readers.clinical.subgroups import subgroup
from prognos_core.readers.cohort import load_cohort
from tests.readers.made_up import SURVIVAL, load, noted, refusal, table

TIMES = [5, 8, 12, 20]
THREE = table(time=TIMES, event=[0, 1, 2, 1], entry=[0, 2, 3, 19], arm=[1, 2, 1, 1])


def test_three_values_ask_which_is_the_event_and_which_competes():
    question = refusal(None, THREE, **SURVIVAL)
    assert "`event_value='1'` and `competing_value='2'`" in str(question)
    outcomes = [load(None, THREE, **SURVIVAL, **answer.values).outcome for answer in question.answers[:3]]
    assert [each.as_columns()["event"].tolist() for each in outcomes] == [[0, 1, 2, 1], [0, 2, 1, 2], [0, 1, 1, 1]]
    assert outcomes[2].causes is None


def test_an_event_value_alone_still_censors_the_rest_and_says_so():
    cohort = load(None, THREE, event_value=1, **SURVIVAL)
    assert cohort.outcome.causes is None
    assert "`competing_value`" in noted(cohort)


def test_words_compete():
    text = table(time=TIMES, event=["Alive", "Relapse", "Dead", "Relapse"])
    assert load(None, text, **SURVIVAL).outcome.event.sum() == 3
    assert load(None, text, competing_value="dead", **SURVIVAL).outcome.causes.tolist() == [0, 1, 2, 1]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"event_value": 1, "competing_value": 1}, "cannot both"),
        ({"competing_value": 3}, "no value '3'"),
        ({"competing_value": [0, 1, 2]}, "none be the event"),
        ({"event_value": 1, "competing_name": "death"}, "no effect"),
        ({"event_value": 1, "entry": "time"}, "both the entry"),
    ],
)
def test_contradictory_settings_are_refused(settings, words):
    assert words in str(refusal(None, THREE, **SURVIVAL, **settings))


def test_both_reach_the_digest_the_subgroup_and_the_command():
    given = [{}, {"entry": "entry"}, {"competing_value": 2}, {"entry": "entry", "competing_value": 2}]
    cohorts = [load(None, THREE, event_value=1, **SURVIVAL, **each) for each in given]
    assert len({cohort.digest for cohort in cohorts}) == 4
    part = subgroup(cohorts[-1], ["arm=1"])
    assert (part.outcome.entry.tolist(), part.outcome.causes.tolist()) == ([0, 3, 19], [0, 2, 1])
    assert (part.origin.value("--entry"), part.origin.value("--competing-value")) == ("entry", "2")


def test_patients_who_were_never_at_risk_are_excluded():
    text = table(time=[5, 8, 12, 20, 0, 4], event=[1, 1, 0, 1, 1, 0], entry=[-1, 8, None, 21, 0, 3])
    cohort = load(None, text, entry="entry", **SURVIVAL)
    assert dict(zip(cohort.samples, cohort.outcome.entry, strict=True)) == {"S1": 0, "S5": 0, "S6": 3}


def test_time_that_counts_from_entry_is_questioned():
    text = table(time=TIMES, event=[1, 1, 0, 1], entry=[9, 9, 1, 1])
    assert "same start" in str(refusal(None, text, entry="entry", **SURVIVAL))


def test_entry_takes_the_unit_of_time_and_may_be_a_date():
    text = table(years=TIMES, event=[1, 1, 0, 1], entry_months=[0, 6, 12, 24])
    assert load(None, text, time="years", event="event", entry="entry_months").outcome.entry == pytest.approx(
        [0, 0.5, 1, 2]
    )
    dates = {"diagnosis": ["2020-01-01"] * 2, "seen": ["2020-01-01", "2020-01-31"], "end": ["2020-03-01", "2021-01-01"]}
    cohort = load(None, table(event=[1, 0], **dates), time="end", event="event", start="diagnosis", entry="seen")
    assert cohort.outcome.entry.tolist() == [0, 30]


def test_rotterdam_has_a_competing_event_unless_another_outcome_is_chosen():
    assert np.bincount(load_cohort(example="clinical_rotterdam").outcome.causes).tolist() == [1312, 1518, 152]
    for settings, events in (({"time": "time", "event": "event"}, 1272), ({"event_value": [1, 2]}, 1670)):
        outcome = load_cohort(example="clinical_rotterdam", **settings).outcome
        assert (outcome.causes, outcome.event.sum()) == (None, events)
        assert outcome.noun != "relapse"


@pytest.mark.parametrize(("part", "settings"), [("entry", {"entry": "entry"}), ("causes", {"competing_value": 2})])
def test_an_analysis_refuses_what_it_has_not_declared(part, settings):
    cohort = load(None, THREE, event_value=1, **SURVIVAL, **settings)
    remedy = f"`{next(iter(settings))}`"
    with pytest.raises(PrognosError, match=remedy):
        refuse_unhonoured("written tomorrow", cohort)
    with pytest.raises(PrognosError, match=remedy):
        load_analysis("trees")(cohort)
    assert HONOURS.keys() <= COMMANDS.keys()
