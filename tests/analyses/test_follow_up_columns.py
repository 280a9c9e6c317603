from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prognos_core.analyses.cox.models_telling import cox
from prognos_core.analyses.network.panel_telling import panel
from prognos_core.analyses.survival.factors import clinical_factors
from prognos_core.data.errors import PrognosError
from prognos_core.readers.clinical.follow_up import sounds_like_follow_up
from prognos_core.readers.cohort import load_cohort
from tests.cohorts import make_cohort

LATER = "time|event|status|Months|fu_days|OS.time|time_to_met|met_status|psa_failure_months|Overall Survival|response"
EARLIER = (
    "age_years|er_status|pack_years|days_to_birth|year|t_stage|metastasis|recurrence_score|time_point|prior_relapse"
)


def test_names_of_follow_up():
    names = f"{LATER}|{EARLIER}".split("|")
    assert [name for name in names if sounds_like_follow_up(name, names)] == LATER.split("|")


@pytest.mark.parametrize("column", ["time", "event"])
def test_a_panel_for_a_class_outcome_takes_no_time_or_status(column):
    cohort = load_cohort(example="breast_unc_gse1992", label="er")
    assert clinical_factors(cohort) == ["age", "node", "grade", "t_stage"]
    with pytest.raises(PrognosError, match="another endpoint"):
        panel(cohort, candidates=[column])
    with pytest.raises(PrognosError, match="an endpoint"):
        panel(cohort, candidates=["AURKA"], subgroups=column)


@pytest.mark.parametrize("column", ["x", "y", "z"])
def test_the_outcome_in_other_words_is_no_factor(column):
    cohort = make_cohort(120)
    time, event = cohort.outcome.time, cohort.outcome.event
    recoded = {
        "x": time * 30.4,
        "y": pd.Categorical(np.where(event, "bad", "fine")),
        "z": event * (1.0 + np.arange(120) % 2),
    }
    cohort = replace(cohort, clinical=cohort.clinical.assign(**recoded))
    assert clinical_factors(cohort) == ["age", "grade", "site"]
    with pytest.raises(PrognosError, match=r"outcome itself|another endpoint"):
        cox(cohort, subgroups=[column])


@pytest.mark.parametrize(
    ("name", "outcome", "refused"),
    [
        ("breast_vantveer78", {"label": "class"}, "time event class"),
        ("breast_vantveer78", {"time": "time", "event": "event"}, "time event class"),
        ("clinical_metabric", {"label": "pam50"}, "time event rfs_time rfs_event cr_time cr_cause pam50"),
    ],
)
def test_real_tables_lose_their_follow_up_and_nothing_else(external, name, outcome, refused):
    cohort = load_cohort(clinical=external / name / "clinical.tsv", **outcome)
    assert [column for column in cohort.clinical if column not in clinical_factors(cohort)] == refused.split()
