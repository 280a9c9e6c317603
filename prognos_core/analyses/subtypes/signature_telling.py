"""The result of deriving a signature."""

from functools import partial

from prognos_core.analyses.base import analysis
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.analyses.subtypes.signature import SignatureSettings, compute
from prognos_core.data.cohort import Cohort
from prognos_core.figures.expression.heatmap import marker_heatmap
from prognos_core.methods.catalogue import HOSHIDA


@analysis("signature", "Derived signature", SignatureSettings, compute)
def derive_signature(numbers: Numbers, cohort: Cohort, settings: SignatureSettings) -> Result:
    """Find the genes that mark each class. The table `signature` classifies other cohorts; `markers` has the tests."""
    markers, labels = numbers["markers"], numbers["labels"].iloc[:, 0]
    column, classes = cohort.label(labels.name), markers["class"].map(partial(cohort.level, labels.name))
    seen = markers.assign(**{"class": classes})
    keys = [Key(f"Genes high in {column} {name}", f"{count:,}") for name, count in seen.groupby("class").size().items()]
    result = Result(
        Verdict(
            f"{len(markers):,} genes mark the classes of {column}, at FDR < {settings.fdr:g}.",
            keys,
            ["They were chosen to fit these patients, so judge the signature on another cohort."],
        ),
        methods=f"Markers of each level of {column} were genes high in that class against the rest by "
        f"{'permutation' if settings.as_published else 'Student'} t-test at FDR < {settings.fdr:g}; genes that marked "
        "several classes were dropped.",
        citations=[HOSHIDA],
    )
    text = (
        "Upload this table to classify another cohort. Keep the file's column of fingerprints, by which these "
        "patients are recognised."
    )
    signature = numbers["signature"]
    named = signature.assign(**{"class": signature["class"].map(partial(cohort.level, labels.name))})
    result.add_table("signature", signature, "Signature", text, shown=named)
    result.add_table("markers", markers, "Marker statistics", shown=seen)
    order = labels.sort_values(kind="stable").index
    scaling = numbers["scaling"].assign(**{"class": classes.to_numpy()})
    draw = partial(marker_heatmap, cohort.expression, scaling, order, {column: cohort.seen(labels)})
    reading = "Red is high expression. The blocks are sharp by construction, and are no evidence for the signature."
    result.add_figure("heatmap", draw, "Markers", reading)
    return result
