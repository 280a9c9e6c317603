"""One fit of the survival trees, metagenes included, beside scikit-survival's forest on the same 3,000 genes."""

from functools import partial

import numpy as np
from sksurv.ensemble import RandomSurvivalForest

from benchmarks.timing import seconds
from prognos_core.methods.catalogue import build_model
from prognos_core.methods.encoding import GeneScaler
from prognos_core.readers.cohort import load_cohort

EXAMPLES = ("breast_vantveer78", "breast_norway_gse4335", "breast_duke_gse3143")


def ratios() -> list[tuple[str, str, float, float]]:
    rows = []
    for name in EXAMPLES:
        cohort = load_cohort(example=name)
        genes, y = cohort.expression[GeneScaler.learn(cohort.expression, 3000).names], cohort.target().y
        peer = partial(RandomSurvivalForest(200, random_state=0).fit, np.nan_to_num(genes - genes.mean()), y)
        ours = partial(build_model("trees").fit, genes, y)
        task = f"Survival trees, {len(genes)} patients x {genes.shape[1]:,} genes"
        rows.append((task, "scikit-survival forest, 200 trees", seconds(peer, 3), seconds(ours)))
    return rows


if __name__ == "__main__":
    for task, peer, theirs, ours in ratios():
        print(f"{task}: {ours:.3f} s; {peer}: {theirs:.3f} s; {theirs / ours:.1f}x")
