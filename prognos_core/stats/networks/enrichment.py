"""Over-representation of lists of genes in gene sets."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from prognos_core.stats.screens import false_discovery_rate


def over_representations(
    lists: Mapping[str, Iterable[str]], universe: Iterable[str], gene_sets: Mapping[str, tuple[str, ...]]
) -> pd.DataFrame:
    """One-sided Fisher tests, indexed by list, best first: gene_set, overlap, size, expected, p, fdr and shared genes.

    Genes and sets are cut to the universe. Every set with a gene in it counts as a test, overlap or not.
    """
    from scipy.stats import hypergeom

    possible = set(universe)
    drawn = [possible.intersection(genes) for genes in lists.values()]
    members = {name: inside for name in sorted(gene_sets) if (inside := possible.intersection(gene_sets[name]))}
    shared = [sorted(inside & genes) for genes in drawn for inside in members.values()]
    overlap = np.array([len(each) for each in shared], int).reshape(len(drawn), len(members))
    size, count = np.meshgrid(*(np.array([len(each) for each in sets], int) for sets in (members.values(), drawn)))
    p, some = np.ones(overlap.shape), overlap > 0
    p[some] = hypergeom.sf(overlap[some] - 1, len(possible), size[some], count[some])
    table = pd.DataFrame(
        {
            "gene_set": pd.Series(list(members) * len(drawn), dtype=object),
            "overlap": overlap.ravel(),
            "size": size.ravel(),
            "expected": (size * count).ravel() / max(len(possible), 1),
            "p": p.ravel(),
            "fdr": np.ravel([false_discovery_rate(row) for row in p]),
            "genes": pd.Series([", ".join(each) for each in shared], dtype=object),
        }
    ).set_axis(pd.Index(list(lists)).repeat(len(members)))
    return table.take(np.lexsort((p.ravel(), np.arange(len(drawn)).repeat(len(members)))))


def over_representation(
    genes: Iterable[str], universe: Iterable[str], gene_sets: Mapping[str, tuple[str, ...]]
) -> pd.DataFrame:
    return over_representations({"": genes}, universe, gene_sets).reset_index(drop=True)
