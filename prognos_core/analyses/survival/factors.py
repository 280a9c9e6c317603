"""What patients can be split or modelled by: a gene, a clinical column, or a score that has to be computed."""

from dataclasses import dataclass, field, replace

import pandas as pd

from prognos_core.analyses.parts.performance import Performance
from prognos_core.analyses.titles import class_words, model_title
from prognos_core.data.cohort import Cohort, remembered
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.labels import Labelled
from prognos_core.data.moments import gene_moments, outlier_shares
from prognos_core.data.outcome import Survival
from prognos_core.methods.encoding import GeneScaler
from prognos_core.readers.clinical.follow_up import is_follow_up, is_outcome
from prognos_core.readers.genes.symbols import to_symbols, translate

# Chosen beforehand, so that the first split that a user sees was not searched for. The first two mark proliferation.
_FIRST_GENES = ("AURKA", "MKI67", "ESR1")


@dataclass(frozen=True, eq=False)
class Factor:
    """One value per patient, in the cohort's order: numbers or categories, with gaps.

    Attributes:
        members: The genes behind a score, with their weights.
        performance: Of the model that made the groups, on held-out patients.
    """

    kind: str
    name: str
    values: pd.Series
    methods: str = ""
    citations: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    members: pd.DataFrame | None = None
    performance: Performance | None = None

    @property
    def numeric(self) -> bool:
        return not isinstance(self.values.dtype, pd.CategoricalDtype)

    @property
    def unit(self) -> str:
        return "unit" if self.kind == "clinical" else "SD"

    def labelled(self, cohort: Labelled) -> Factor:
        """Under the name that readers see."""
        if self.kind == "signature":
            return replace(self, name=f"score for {class_words(self.name.removesuffix(' score'))}")
        words = {"clinical": cohort.label, "model": model_title}.get(self.kind, str)
        return replace(self, name=words(self.name))

    def cautions(self) -> list[str]:
        """One mistyped value can turn a strong continuous ratio into 1."""
        if not self.numeric or self.values.nunique() <= 2:
            return []
        values = self.values.to_numpy(float)[:, None]
        if not (share := outlier_shares(values, *gene_moments(values))[0]):
            return []
        return [
            f"One patient's value makes up {share:.0%} of the variance of {self.name}, so its "
            f"ratio per {self.unit} rests on that value. Check it, or compare groups instead."
        ]

    def column(self) -> pd.Series:
        """For a regression: clinical numbers as they are, and all others in SDs of the whole cohort."""
        if not self.numeric:
            return self.values.rename(self.name)
        scale = 1.0 if self.kind == "clinical" else self.values.std()
        return (self.values / scale).rename(f"{self.name} (per {self.unit})")


def outcome_with_events(cohort: Cohort) -> Survival:
    outcome = cohort.survival()
    if not outcome.event.any():
        raise PrognosError(
            "No patient has had the event, so there is nothing to compare. Check which value of the event column "
            "means the event (`event_value`)."
        )
    return outcome


@remembered
def clinical_factors(cohort: Cohort) -> list[str]:
    """The clinical columns that vary and are no endpoint, covariates first. A covariate is taken at its word."""

    def usable(values: pd.Series) -> bool:
        later = values.name not in cohort.covariates and is_follow_up(cohort, values)
        return values.nunique() > 1 and not later and not is_outcome(cohort, values)

    def is_entry(name: str) -> bool:
        entry = getattr(cohort.outcome, "entry", None)
        return entry is not None and bool((cohort.clinical[name].to_numpy() == entry).all())

    # The time of entry stays, to test whether it goes with the hazard, but is nobody's first question.
    names = dict.fromkeys([*cohort.covariates, *sorted(cohort.clinical, key=is_entry)])
    return [name for name in names if usable(cohort.clinical[name])]


def find_gene(cohort: Cohort, name: str) -> str:
    """The cohort's gene of this name, alias or id."""
    genes = cohort.genes
    if (gene := name if name in genes else to_symbols([name])[0]) in genes:
        return gene
    alike = sorted(genes[genes.str.casefold().str.startswith(name.casefold())], key=lambda gene: (len(gene), gene))
    if alike and alike[0].casefold() == name.casefold():
        return alike[0]
    if name in cohort.clinical:
        raise PrognosError(f"'{name}' is a clinical column and no gene of this cohort. Choose it as a clinical factor.")
    hint = f"These begin alike: {some(alike, 12)}" if alike else f"Its genes look like {some(genes[:3]) or 'nothing'}"
    if translate([gene]).share:
        also = "" if gene == name else f" ({gene})"
        raise PrognosError(f"'{name}'{also} is a gene, but it was not measured in this cohort. {hint}.")
    raise PrognosError(
        f"'{name}' is neither a gene nor a clinical column of this cohort. {hint}. "
        f"Its columns are: {some(cohort.clinical, 12) or 'none'}."
    )


def first_gene(cohort: Cohort) -> str | None:
    return next((gene for gene in _FIRST_GENES if gene in cohort.genes and cohort.expression[gene].nunique() > 1), None)


def default_factor(cohort: Cohort) -> str:
    """Something worth a first look, chosen without the outcome."""
    if known := first_gene(cohort):
        return f"gene:{known}"
    if columns := [name for name in clinical_factors(cohort) if name in cohort.covariates or not len(cohort.genes)]:
        return f"clinical:{columns[0]}"
    if len(widest := GeneScaler.learn(cohort.expression, 1).names):
        return f"gene:{widest[0]}"
    raise PrognosError("No gene or covariate varies between these patients. Add `expression` or `covariates`.")
