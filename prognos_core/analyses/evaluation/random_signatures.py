"""Is my signature better than random genes? (Venet 2011)"""

import numpy as np
import pandas as pd

from prognos_core.analyses.base import AnalysisSettings
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.subtypes.ntp import chosen_signature
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Source
from prognos_core.methods.encoding import GeneScaler, filled_z_scores
from prognos_core.readers.genes.signature import SIGNATURES, read_signature
from prognos_core.runtime.settings import setting
from prognos_core.runtime.workers import run_tasks
from prognos_core.stats.components import leading_components
from prognos_core.stats.screens import association


class RandomSignatureSettings(AnalysisSettings):
    signature: Source | None = setting(
        None,
        "Signature",
        "A signature or a plain list of genes that was not derived from these patients.",
        main=True,
        library=lambda: SIGNATURES,
        paste="MKI67\nAURKA\nBIRC5",
    )
    draws: int = setting(1000, "Random signatures", "How many to draw.", low=20, high=100_000, main=True)


def _first_component(genes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each patient's score on the first principal component of these rows of a genes-by-patients matrix."""
    chosen = genes[rows].T
    return chosen @ leading_components(chosen, 1)[0][:, 0]


def compute(cohort: Cohort, settings: RandomSignatureSettings) -> Numbers:
    target = cohort.target()
    scaler = GeneScaler.learn(cohort.expression)
    signature = read_signature(chosen_signature(settings.signature)).on(scaler.names)
    own = scaler.names.get_indexer(signature.table["gene"].unique())
    if len(own) > len(scaler.names) / 2 or target.event.sum() < 3:
        raise PrognosError(
            f"This check needs 3 events and a matrix of at least twice the signature's {len(own)} genes. "
            f"The cohort has {target.event.sum()} and {len(scaler.names)}."
        )
    genes = np.ascontiguousarray(filled_z_scores(scaler, cohort.expression).T)
    rng = np.random.default_rng(settings.seed)
    sets = [own, *(rng.choice(len(genes), len(own), replace=False) for _ in range(settings.draws))]
    components = np.column_stack(list(run_tasks(_first_component, (genes,), sets, "Scoring random signatures")))
    strengths = np.abs(association(components, target))
    names = [signature.name, *(f"random {number + 1}" for number in range(settings.draws))]
    return {
        "strengths": pd.DataFrame({"signature": names, "strength": strengths}),
        "genes": len(own),
        "p": (strengths >= strengths[0] - 1e-9).mean(),
    }
