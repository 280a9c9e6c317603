from dataclasses import fields
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from prognos_core.data.paths import ASSETS
from prognos_core.frozen.file import CODEC
from prognos_core.readers.cohort import load_expression
from prognos_core.stats.samples.fingerprints import Fingerprints, replicates


def tumours(patients=120, genes=1500):
    """Three subtypes, so that strangers can look alike."""
    rng = np.random.default_rng(0)
    subtypes = rng.normal(8, 1.2, (3, genes))[np.arange(patients) % 3]
    return pd.DataFrame(subtypes + rng.normal(size=subtypes.shape)).add_prefix("G").add_prefix("Smith", axis=0)


EVERYONE = tumours()
KNOWN = np.arange(len(EVERYONE)) < 60
PRINTS = Fingerprints.of(EVERYONE[KNOWN])


@pytest.mark.parametrize(
    "change",
    [
        lambda values: values.reset_index(drop=True),
        lambda values: values.round(1),
        lambda values: values.iloc[:, ::-5],
        lambda values: (values - values.mean()) / values.std(),
        lambda values: values.rank(axis=1),
        lambda values: values + np.random.default_rng(1).normal(0, 0.3, values.shape),
        lambda values: values.mask(np.random.default_rng(1).random(values.shape) < 0.2),
    ],
    ids=["renamed", "rounded", "some genes", "standardised", "ranks", "measured again", "gaps"],
)
def test_the_patients_are_found_and_nobody_else(change):
    assert (PRINTS.find(change(EVERYONE)) == KNOWN).all()


def test_a_patient_is_found_alone_and_if_known_twice():
    assert [PRINTS.find(EVERYONE.iloc[[row]].round(2)).item() for row in (3, 70)] == [True, False]
    twice = Fingerprints.of(pd.concat([EVERYONE[KNOWN]] * 2))
    assert (twice.find(EVERYONE * 2) == KNOWN).all()


def test_it_says_when_it_cannot_check():
    strangers = EVERYONE[~KNOWN]
    assert PRINTS.find(strangers.iloc[:, :40]) is None
    assert PRINTS.find(strangers.iloc[:, :0]) is None
    assert PRINTS.find(EVERYONE.iloc[:2] - 8) is None
    assert Fingerprints.of(strangers.iloc[:, :0]).find(strangers) is None


@pytest.mark.parametrize(("patients", "genes"), [(60, 7), (5, 1500)])
def test_copies_are_found_with_few_genes_or_patients(patients, genes):
    found = Fingerprints.of(EVERYONE.iloc[:patients, :genes]).find(EVERYONE)
    assert np.flatnonzero(found).tolist() == list(range(patients))


def test_fingerprints_hold_no_name_order_or_value():
    shuffled = Fingerprints.of(EVERYONE[KNOWN].sample(frac=1, random_state=0).iloc[:, ::-1])
    assert all(np.array_equal(getattr(shuffled, f.name), getattr(PRINTS, f.name)) for f in fields(PRINTS))
    members = CODEC.encode(PRINTS)
    assert not any(b"Smith" in content for content in members.values())
    assert PRINTS.sides.nbytes + PRINTS.digests.nbytes == 104 * KNOWN.sum()
    assert (CODEC.decode(members).find(EVERYONE) == KNOWN).all()


def test_replicates_are_found_across_blocks():
    values = tumours(600, 200)
    values.iloc[599] = values.iloc[1] + 0.01
    assert replicates(values) == [("Smith1", "Smith599")]


def test_real_cohorts_match_only_where_they_share_patients(external):
    def read(folder):
        return load_expression(folder / "expression.tsv.gz").expression

    veer = Fingerprints.of(read(ASSETS / "cohorts" / "breast_vantveer78"))
    cohorts = {name: read(external / f"breast_{name}") for name in ("nki295", "west46", "hatzis_gse25066")}
    assert veer.find(read(external / "breast_vantveer78")).all()
    assert 55 <= veer.find(cohorts["nki295"]).sum() <= 64
    for first, second in permutations(cohorts.values(), 2):
        assert not Fingerprints.of(first).find(second).any()
