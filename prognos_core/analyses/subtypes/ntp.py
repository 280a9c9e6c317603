"""Which subtype is each sample, and how sure is the call?"""

import numpy as np
import pandas as pd

from prognos_core.analyses.base import AnalysisSettings, grouping_columns
from prognos_core.analyses.circularity import Independence
from prognos_core.analyses.parts.group_survival import GroupSurvival
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.rivals.score import file_scaler, samples_in_file
from prognos_core.analyses.subtypes.known_labels import judge_calls, label_column
from prognos_core.analyses.titles import signature_title
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.outcome import Survival
from prognos_core.data.signature import LEAST_COVERAGE, Signature
from prognos_core.data.sources.source import Source, source_name
from prognos_core.methods.encoding import GeneScaler
from prognos_core.methods.templates.nearest import Distance, Templates
from prognos_core.readers.cohort import load_expression
from prognos_core.readers.genes.signature import SIGNATURES, read_signature
from prognos_core.runtime.settings import setting
from prognos_core.stats.screens import false_discovery_rate

NO_CALL = "No confident call"
FEWEST_TO_SCALE = 10
# A typical |z| is 0.7. Beyond this, sample and reference cannot be on one scale.
_FARTHEST_TYPICAL_Z = 3.0


class NtpSettings(AnalysisSettings):
    signature: Source | None = setting(
        None,
        "Signature",
        "Marker genes with their class, and perhaps a weight: a bundled name or a file.",
        main=True,
        library=lambda: SIGNATURES,
        paste="ESR1 ER_pos\nGATA3 ER_pos\nFOXC1 ER_neg",
    )
    truth: str | None = setting(
        None,
        "Known classes",
        "A clinical column to check the calls against; by default the class outcome.",
        main=True,
        options=grouping_columns,
    )
    match: tuple[str, ...] = setting(
        (),
        "Match the levels",
        "Which known level is which class, as LEVEL=CLASS, or LEVEL= for none; by default by name.",
    )
    reference: Source | None = setting(
        None,
        "Scale on a reference",
        "A matrix whose gene means and SDs replace the cohort's. Needed for a few samples.",
        matrix=True,
    )
    distance: Distance = setting("cosine", "Distance", "One minus the cosine, or one minus Pearson's correlation.")
    weighted: bool = setting(True, "Use weights", "Use the signature's weights, if it has any.")
    draws: int = setting(1000, "Random gene sets", "Draws behind each p-value.", low=100, high=1_000_000)
    fdr: float = setting(
        0.05, "Confident below FDR", "A call is confident below this false discovery rate.", low=0, high=1
    )
    least_coverage: float = setting(
        LEAST_COVERAGE,
        "Least coverage",
        "Stop if a class has a smaller share of its markers measured.",
        low=0,
        high=1,
    )
    tracks: tuple[str, ...] = setting(
        (),
        "Heatmap tracks",
        "Clinical columns to draw above the heatmap.",
        options=lambda c: list(c.clinical),
    )
    as_published: bool = setting(
        False,
        "As published",
        "Pool the null over all templates, as GenePattern does. Its p-values are too small.",
    )

    def signatures_on_trial(self) -> list[Signature]:
        """None: every sample gets its call, and only the judging leaves out the signature's own patients."""
        return []


def chosen_signature(source: Source | None) -> Source:
    if source is None:
        raise PrognosError(f"Choose a signature (`signature`): a file of your own, or {some(SIGNATURES, 10)}.")
    return source


def _reference_scaled(cohort: Cohort, source: Source) -> tuple[GeneScaler, np.ndarray]:
    for scale in ("auto", cohort.preparation.scale):
        reference = load_expression(source, scale, like=cohort.preparation)
        if len(reference) < FEWEST_TO_SCALE:
            raise PrognosError(
                f"The reference {source_name(source)} has {len(reference)} samples; it needs {FEWEST_TO_SCALE}."
            )
        scaler = GeneScaler.learn(reference.expression)
        scaler = scaler.take(np.flatnonzero(scaler.names.isin(cohort.genes)))
        if not len(scaler.names):
            raise PrognosError(
                f"The reference ({some(reference.genes, 3)}) and the cohort ({some(cohort.genes, 3)}) share no gene. "
                "Use a reference from the same platform."
            )
        z = scaler.z_scores(cohort.expression)
        sampled = np.abs(z[:, :: len(scaler.names) // 2000 + 1])
        if (sampled > _FARTHEST_TYPICAL_Z).sum() <= np.isfinite(sampled).sum() / 2:
            return scaler, z
    raise PrognosError(
        f"Most values lie over {_FARTHEST_TYPICAL_Z:g} SDs from the reference {source_name(source)}, so the two are "
        "not on one scale. Use a reference from the same platform and preparation."
    )


def _scaled(cohort: Cohort, reference: Source | None) -> tuple[GeneScaler, np.ndarray]:
    if reference is not None:
        return _reference_scaled(cohort, reference)
    # On the whole file, since a subgroup such as er=1 lacks the mix of classes that scaling assumes.
    if (samples := samples_in_file(cohort)) < FEWEST_TO_SCALE:
        raise PrognosError(
            f"{samples} samples are too few to be scaled on themselves: a small batch of one subtype would be "
            f"split in two. Add a reference matrix (`reference`), or use at least {FEWEST_TO_SCALE} samples."
        )
    scaler = file_scaler(cohort, cohort.genes)
    return scaler, scaler.z_scores(cohort.expression)


def call_subtypes(cohort: Cohort, settings: NtpSettings) -> Numbers:
    """Each sample's call and its similarity to each template, and the markers with the scaling that they had."""
    signature = read_signature(chosen_signature(settings.signature))
    scaler, z = _scaled(cohort, settings.reference)
    found = signature.on(scaler.names, settings.least_coverage)
    templates = Templates.of(found, scaler.names, settings.distance, settings.weighted)
    similarity = pd.DataFrame(templates.similarity(z), cohort.samples, templates.classes)
    p = templates.p_values(z, settings.draws, settings.seed, pooled=settings.as_published)
    fdr = false_discovery_rate(p)
    nearest = np.where(np.isnan(p), -1, similarity.fillna(-2).to_numpy().argmax(axis=1))
    confident = fdr < settings.fdr
    calls = pd.DataFrame(
        {
            "class": pd.Categorical.from_codes(nearest, templates.classes),
            "distance": (1 - similarity.max(axis=1)).where(nearest >= 0),
            "p": p,
            "fdr": fdr,
            "bonferroni": np.minimum(p * np.isfinite(p).sum(), 1),
            "confident": confident,
            "call": pd.Categorical.from_codes(
                np.where(confident, nearest, len(templates.classes)), [*templates.classes, NO_CALL]
            ),
        },
        cohort.samples,
    )
    return {
        "calls": calls,
        "similarity": similarity,
        "markers": pd.DataFrame(vars(scaler.take(templates.positions)) | {"class": templates.marker_classes}),
        "marker_share": len(found.table) / len(scaler.names),
        "coverage": signature.coverage(scaler.names),
        "notes": list(signature.notes),
        "methods": f"Samples were classified by nearest template prediction with {len(found.table):,} markers of the "
        f"signature {signature_title(signature.name)}"
        f"{', weighted' if settings.weighted and 'weight' in found.table else ''}, by "
        f"{settings.distance} distance on genes standardised on "
        f"{'a reference matrix' if settings.reference else 'the whole file'}. P-values came from {settings.draws:,} "
        f"random gene sets, and calls with FDR < {settings.fdr:g} were taken as confident.",
    }


def compute(cohort: Cohort, settings: NtpSettings) -> Numbers:
    labels, outcome = label_column(cohort, settings.truth), cohort.outcome
    if labels is None and settings.match:
        raise PrognosError(
            "`match` needs known classes. Name their column (`truth`).", "truth", grouping_columns(cohort)
        )
    numbers = {"tracks": [cohort.column(name).name for name in settings.tracks]} | call_subtypes(cohort, settings)
    if labels is None and not isinstance(outcome, Survival):
        return numbers
    check = Independence.of(read_signature(chosen_signature(settings.signature)), cohort)
    numbers["origin"] = vars(check)
    if not check.testable:
        return numbers
    others = ~check.found
    calls = numbers["calls"][others]
    if isinstance(outcome, Survival):
        numbers["survival"] = GroupSurvival.of(outcome[others], calls["class"].array)
        if calls["confident"].any() and not calls["confident"].all():
            sure = calls["class"].where(calls["confident"]).array
            numbers["survival_confident"] = GroupSurvival.of(outcome[others], sure)
    if labels is not None:
        numbers["judged"] = judge_calls(calls, numbers["similarity"][others], labels[others], settings.match)
    return numbers
