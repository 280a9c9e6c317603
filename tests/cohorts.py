"""Small made-up cohorts for tests."""

from dataclasses import replace

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Classes, Survival
from prognos_core.data.sources.source import Upload
from prognos_core.readers.genes.network import read_network


def make_cohort(patients=80, genes=120, survival=True, gene_effect=1.0, clinical_effect=0.7, seed=0):
    """The first ten genes share a factor that raises the risk, as age does. Genes have STRING's names."""
    rng = np.random.default_rng(seed)
    samples = pd.Index([f"P{number:04d}" for number in range(patients)], name="sample")
    network = read_network("string")
    hubs_first = network.genes[np.argsort(-network.adjacency.sum(axis=1), kind="stable")]
    names = [*hubs_first[:genes], *(f"G{number}" for number in range(genes - len(hubs_first)))]
    factor, age = rng.normal(size=(2, patients))
    values = rng.normal(size=(patients, genes))
    values[:, :10] += factor[:, None]
    clinical = pd.DataFrame(
        {
            "age": np.round(60 + 10 * age),
            "grade": pd.Categorical(rng.choice(["G1", "G2", "G3"], patients), ordered=True),
            "site": pd.Categorical(rng.choice(["left", "right", "both"], patients)),
        },
        samples,
    )
    risk = gene_effect * factor + clinical_effect * age
    if survival:
        time, censoring = rng.exponential(40 * np.exp(-risk)), rng.uniform(20, 100, patients)
        outcome = Survival(np.minimum(time, censoring), time <= censoring, "death", "months")
    else:
        outcome = Classes(np.where(1.5 * risk > rng.logistic(size=patients), "poor", "good"), "class", "poor")
    return Cohort("made up", pd.DataFrame(values + 8, samples, names), clinical, outcome, tuple(clinical))


def small_network(cohort):
    """The genes are STRING's largest hubs, whose thousands of neighbours take longer to draw than any analysis."""
    genes = cohort.genes
    links = (f"{gene}\t{genes[(at * 7 + 1) % len(genes)]}\n{gene}\t{genes[at // 6]}" for at, gene in enumerate(genes))
    return Upload("n.tsv", "\n".join(links).encode())


def named(cohort, ids):
    index = pd.Index(ids, name="sample")
    return replace(cohort, expression=cohort.expression.set_axis(index), clinical=cohort.clinical.set_axis(index))


def twice(cohort):
    """Each patient with a second sample, which only its profile gives away."""
    both = cohort.take(np.arange(2 * len(cohort)) // 2)
    second = np.arange(len(both)) % 2
    ids = pd.Index([name + "b" * again for name, again in zip(both.samples, second, strict=True)], name="sample")
    noise = np.random.default_rng(0).normal(0, 0.1, both.expression.shape) * second[:, None]
    return replace(both, expression=(both.expression + noise).set_axis(ids), clinical=both.clinical.set_axis(ids))


def with_competing(cohort, seed=0):
    """Older patients also die of something else, often before the event."""
    outcome = cohort.outcome
    other = np.random.default_rng(seed).exponential(45 * np.exp((60 - cohort.clinical["age"].to_numpy()) / 10))
    causes = np.where(other < outcome.time, 2, outcome.event)
    changes = {"time": np.minimum(other, outcome.time), "event": causes == 1, "causes": causes}
    return replace(cohort, outcome=replace(outcome, name="relapse", competing_name="death", **changes))
