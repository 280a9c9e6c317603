"""Finding a factor by the name that a user gives it."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from prognos_core.analyses.rivals.choosing import ScoreSettings, origins
from prognos_core.analyses.subtypes.ntp import chosen_signature
from prognos_core.analyses.survival.factors import Factor, find_gene
from prognos_core.analyses.survival.scores import fixed_score, metagene_scores, signature_score, subtype_calls
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.data.signature import Signature
from prognos_core.data.sources.source import Source, source_digest
from prognos_core.readers.clinical.follow_up import is_follow_up, is_outcome
from prognos_core.readers.genes.published_scores import PUBLISHED
from prognos_core.readers.genes.signature import GENE_SETS, SIGNATURES, read_signature
from prognos_core.runtime.settings import setting

KINDS = {
    "gene": "Gene",
    "clinical": "Clinical factor",
    "metagene": "Metagene",
    "score": "Published or own score",
    "signature": "Signature score",
    "subtype": "Subtype call",
    "model": "Model, cross-validated",
}
FACTOR_HELP = (
    "A gene or a clinical column by name; or gene:NAME, clinical:NAME, metagene:Mg1; score:NAME for a published "
    "score, such as score:ggi, or one of your own; and with a signature signature:CLASS, subtype:nearest or "
    "subtype:confident."
)
# Sets of the bundled collection, and a bundled signature from the same patients.
_SAME_PATIENTS = {"signature:VANTVEER_": "vantveer_metastasis", "signature:GOLUB_": "golub_all_aml"}

# Scores that were already computed for one cohort. Whoever owns the cohort owns this.
Kept = dict[Hashable, Any]


def signature_setting(label: str, text: str) -> Any:
    return setting(None, label, text, library=lambda: SIGNATURES | GENE_SETS, paste="AURKA\nMKI67\nCCNB1")


class FactorSettings(ScoreSettings):
    signature: Source | None = signature_setting(
        "Signature", "For a signature score or a subtype call. Patients that it is known to come from are left out."
    )
    metagenes: int = setting(200, "Metagenes", "How many clusters the genes are put in.", low=1, high=1000)

    def factors(self) -> tuple[str | None, ...]:
        return ()

    def signatures_on_trial(self) -> list[Signature]:
        named = [factor for factor in self.factors() if factor]
        twins = [twin for start, twin in _SAME_PATIENTS.items() if any(name.startswith(start) for name in named)]
        prints = tuple(cell for twin in twins for cell in read_signature(twin).fingerprints)
        signatures = super().signatures_on_trial()
        signatures = [replace(each, fingerprints=prints) if each.name in GENE_SETS else each for each in signatures]
        return signatures + origins([self.score(name) for name in named if name.startswith("score:")])

    def idle_for(self, *factors: str | None) -> dict[str, str]:
        kinds = {factor.partition(":")[0] for factor in factors if factor}
        idle = {} if "metagene" in kinds else {"metagenes": "no factor is a metagene"}
        if not kinds & {"signature", "subtype"}:
            idle["signature"] = "no factor is named as signature:CLASS or subtype:nearest"
        if "score" not in kinds:
            idle["own_scores"] = idle["average_absent"] = "no factor is named as score:NAME"
        return ScoreSettings.idle(self) | idle


class Factors:
    """Finds a cohort's factors by the names that users give them."""

    def __init__(self, cohort: Cohort, settings: FactorSettings, kept: Kept | None = None) -> None:
        self.cohort, self.settings = cohort, settings
        self.kept = {} if kept is None else kept

    def keep[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Kept for each set of patients, since an analysis may leave some of the cohort's out."""
        patients = hash(tuple(self.cohort.samples))
        if patients not in self.kept.get(key, {}):
            self.kept[key] = self.kept.get(key, {}) | {patients: compute()}
        return self.kept[key][patients]

    def parse(self, text: str) -> tuple[str, str]:
        """The kind and the name."""
        is_column, is_gene = text in self.cohort.clinical, text in self.cohort.genes
        if is_column and is_gene:
            raise PrognosError(f"'{text}' is both a gene and a clinical column. Write gene:{text} or clinical:{text}.")
        if is_column or is_gene:
            return "clinical" if is_column else "gene", text
        kind, _, name = text.partition(":")
        if kind in KINDS and (name or kind not in map(str.lower, self.cohort.clinical)):
            return kind, name
        if text.lower() in PUBLISHED and text.casefold() not in map(str.casefold, self.cohort.clinical):
            raise PrognosError(f"'{text}' is no gene or column of this cohort. For the score, write score:{text}.")
        # A column in another case comes before an alias: 'her2' and 'race' are aliases of genes too.
        return "clinical" if text.casefold() in map(str.casefold, self.cohort.clinical) else "gene", text

    def get(self, text: str, signature: Source | None = None) -> Factor:
        """`signature` replaces that of the settings."""
        kind, name = self.parse(text)
        if kind == "model":
            raise PrognosError(
                "A model's score was learned from these patients' outcomes, so a Cox model of it would give "
                "p-values that are too small. To ask whether genes add to the clinical variables, use the page "
                "Clinical + genes, or prognos added-value."
            )
        if kind in ("signature", "subtype"):
            source = chosen_signature(signature or self.settings.signature)
            compute = signature_score if kind == "signature" else partial(subtype_calls, seed=self.settings.seed)
            key: Hashable = kind, name, source_digest(source), getattr(source, "name", source), self.settings.seed
            factor = self.keep(key, lambda: compute(self.cohort, source, name))
        elif kind == "score":
            files = tuple(map(source_digest, self.settings.own_scores))
            key = kind, name, files, self.settings.average_absent, *self.settings.own_names()
            factor = self.keep(key, lambda: fixed_score(self.cohort, *self.settings.ready([name], self.cohort)))
        else:
            factor = {"gene": self._gene, "clinical": self._clinical, "metagene": self._metagene}[kind](name)
        if factor.values.nunique() < 2:
            raise PrognosError(f"{factor.name} has no two different values among these patients. Choose another.")
        return factor

    def _gene(self, name: str) -> Factor:
        gene = find_gene(self.cohort, name)
        return Factor("gene", f"{gene} (gene)" if gene in self.cohort.clinical else gene, self.cohort.expression[gene])

    def _clinical(self, name: str) -> Factor:
        values = self.cohort.column(name)
        name = str(values.name)
        if values.nunique() > 1 and is_outcome(self.cohort, values):
            raise PrognosError(f"The column '{name}' is the outcome itself. Choose something known beforehand.")
        if name not in self.cohort.covariates and is_follow_up(self.cohort, values):
            raise PrognosError(
                f"The column '{name}' looks like another endpoint, which would give the outcome away. If it was known "
                "when follow-up began, make it a covariate (`covariates`)."
            )
        is_number = pd.api.types.is_numeric_dtype(values) and values.nunique() > 2
        return Factor("clinical", name, values if is_number else self.cohort.groups(name))

    def metagenes(self) -> dict[str, Factor]:
        count, seed = self.settings.metagenes, self.settings.seed
        return self.keep(("metagenes", count, seed), lambda: metagene_scores(self.cohort, count, seed))

    def _metagene(self, name: str) -> Factor:
        metagenes = self.metagenes()
        if (factor := metagenes.get("Mg" + name.lower().removeprefix("mg"))) is None:
            raise PrognosError(f"There is no metagene '{name}'. Choose from metagene:Mg1 to Mg{len(metagenes)}.")
        return factor
