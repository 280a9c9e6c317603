"""The result of inspecting a cohort."""

from functools import partial

import numpy as np
import pandas as pd

from prognos_core.analyses.base import analysis
from prognos_core.analyses.cohort.description import BASELINE_TESTS, column_groups, flow_table, shown_baseline
from prognos_core.analyses.cohort.inspect import OUTLYING, PCA_GENES, InspectSettings, colouring, compute
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.analyses.titles import shown_flow
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import some
from prognos_core.data.outcome import Survival, round_time
from prognos_core.figures.expression.samples import distribution_figure, pca_figure
from prognos_core.readers.expression.scales import SCALES
from prognos_core.stats.intervals import interval_text
from prognos_core.store.cohort_file import COHORT_FILE, cohort_bytes


def _clinical_table(cohort: Cohort) -> pd.DataFrame:
    """The outcome as it was understood, then the file's columns."""
    columns = {"sample": cohort.samples.to_series()}
    if isinstance(outcome := cohort.outcome, Survival):
        columns |= {name: pd.Series(values, cohort.samples) for name, values in outcome.as_columns().items()}
    elif outcome:
        columns[outcome.name] = pd.Series(outcome.labels, cohort.samples)
    for name, values in cohort.clinical.items():
        whole = values.dtype == float and values.dropna().map(lambda v: v.is_integer() and abs(v) < 1e15).all()
        values = values.astype("Int64") if whole else values
        if name not in columns:
            columns[name] = values
        elif values.astype(str).tolist() != columns[name].astype(str).str.removesuffix(".0").tolist():
            columns[f"{name} (in the file)"] = values
    return pd.DataFrame(columns)


def _add_follow_up(result: Result, table: pd.DataFrame, outcome: Survival) -> None:
    median, low, high = table.loc[0, ["median", "low", "high"]]
    span = Key.of("", interval_text(round_time(median), round_time(low), round_time(high), "g")).interval
    words = "not reached" if np.isnan(median) else outcome.about(median)
    result.verdict.keys.append(Key("Median follow-up, by reverse Kaplan-Meier", words, span))
    result.verdict.keys.append(Key("Risk is predicted at", outcome.at()))
    since = "" if outcome.entry is None else ", from each patient's entry"
    result.methods += f" Median follow-up was estimated by the reverse Kaplan-Meier method{since}."
    text = "Medians with 95% intervals; an empty cell means not reached."
    text += since and " Follow-up counts from entry, and the time to the event from time 0."
    result.add_table("follow_up", table, "Follow-up", text, "Patients")


def _add_quality(result: Result, numbers: Numbers, colour: pd.Series) -> None:
    table, explained = numbers["samples"], numbers["explained"]
    if len(explained):
        reading = "Samples that lie close have similar expression. Clusters by batch or site are a warning."
        result.add_figure("pca", lambda: pca_figure(table, explained, colour), "PCA", reading)
        result.methods += (
            f" Principal components were computed from up to {PCA_GENES:,} of the most variable genes. Samples were "
            f"flagged, not removed, if their median, spread or distance to their second nearest neighbour lay "
            f"over {OUTLYING} robust standard deviations from the cohort's."
        )
    reading = "The bars should be alike. A shifted or squeezed one may be a failed sample; outlying ones are orange."
    result.add_figure("distributions", lambda: distribution_figure(table), "Distributions", reading)
    result.add_table("samples", table.rename_axis("sample").reset_index(), "Quality of each sample")
    flagged = table["outlying"][table["outlying"] != ""]
    result.verdict.keys.append(Key("Outlying samples", f"{len(flagged):,}"))
    if len(flagged):
        listed = some(f"{sample} ({why})" for sample, why in flagged.items())
        result.notes.append(f"Outlying samples, which were kept and are worth a check: {listed}.")
    if pairs := numbers["replicates"]:
        result.notes.append(
            f"Pairs of samples that look like one patient twice ({len(pairs):,}): {some(map(' and '.join, pairs))}. "
            "Validation never trains on one to predict the other. To keep just one, give both one 'patient' id."
        )


@analysis("inspect", "The cohort as understood", InspectSettings, compute)
def inspect(numbers: Numbers, cohort: Cohort, settings: InspectSettings) -> Result:
    """How were the files understood, and do any samples stand out? Draws their distributions and a PCA.

    Tables: `notes` (repairs), `flow`, `baseline`, `follow_up`, `samples` (quality), `clinical` and `expression`.
    """
    keys = [Key("Excluded samples", f"{sum(step.excluded for step in cohort.flow):,}")]
    result = Result(Verdict(f"{cohort.describe()}.", keys), methods=f"The cohort comprised {len(cohort):,} patients.")
    if len(cohort.genes):
        result.methods += f" Expression values are {SCALES[cohort.preparation.scale]}."
        _add_quality(result, numbers, colouring(cohort, settings.colour_by))
    result.notes += [note.message for note in cohort.notes if note.topic == "Covariates"]
    notes = pd.DataFrame(map(vars, cohort.notes), columns=["topic", "message", "count"])
    notes["count"] = notes["count"].astype("Int64").replace(0, pd.NA)
    result.add_table("notes", notes, "Repairs and decisions", "All that was done while reading.", "Repairs")
    flow = flow_table(cohort)
    result.add_table("flow", flow, "Patient flow", "Who was excluded, and why.", "Patients", shown_flow(flow, cohort))
    if "follow_up" in numbers:
        _add_follow_up(result, numbers["follow_up"], cohort.survival())
    text = "Percentages are of the patients whose value is known."
    groups = []
    if settings.baseline_by is not None:
        text += f" {BASELINE_TESTS}"
        groups = [column_groups(cohort.groups(settings.baseline_by), readers) for readers in (None, cohort)]
    shown = shown_baseline(numbers["baseline"], cohort, *groups)
    result.add_table("baseline", numbers["baseline"], "Baseline characteristics", text, "Patients", shown)
    clinical = _clinical_table(cohort)
    shown = pd.concat([cohort.seen(values) for _, values in clinical.items()], axis=1)
    result.add_table("clinical", clinical, "Clinical data as understood", shown=shown)
    expression = pd.DataFrame(cohort.expression.to_numpy().T, columns=list(cohort.samples), copy=False)
    expression.insert(0, "gene", cohort.genes, allow_duplicates=True)
    result.add_table("expression", expression, "Expression as analysed")
    result.files[COHORT_FILE] = partial(cohort_bytes, cohort)
    return result
