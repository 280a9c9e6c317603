"""Which few of these markers and clinical factors predict the outcome together, overall and in each subgroup?"""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from prognos_core.analyses.base import grouping_columns
from prognos_core.analyses.parts.gene_evidence import gene_evidence, marker_values
from prognos_core.analyses.parts.modelling import SplitSettings, model_for
from prognos_core.analyses.parts.performance import measure, stages_of
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.survival.factors import clinical_factors
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.sources.source import Source
from prognos_core.methods.catalogue import FREEZABLE, PANEL
from prognos_core.methods.encoding import Variable
from prognos_core.methods.netrank.marker_panel import MarkerPanel, above, median_cut
from prognos_core.readers.genes.signature import read_signature
from prognos_core.readers.genes.symbols import to_symbols, translate
from prognos_core.runtime.progress import foresee
from prognos_core.runtime.settings import setting
from prognos_core.stats.regression.ratios import interaction_test
from prognos_core.stats.screens import false_discovery_rate
from prognos_core.validation import loop
from prognos_core.validation.scoring import Scores

MOST_MARKERS = 30
_ELIMINATING = "Eliminating in each split ({})"
EVERYONE = "All patients"


def _predictors(cohort: Cohort) -> pd.DataFrame:
    return cohort.clinical[clinical_factors(cohort)]


def marker_columns(cohort: Cohort) -> list[str]:
    """Clinical columns that have a median, and genes."""
    ordered = [name for name, values in _predictors(cohort).items() if values.dtype == float or _is_ordered(values)]
    return list(dict.fromkeys([*ordered, *cohort.genes]))


def subgroup_columns(cohort: Cohort) -> list[str]:
    return grouping_columns(replace(cohort, clinical=_predictors(cohort)))


def _is_ordered(values: pd.Series) -> bool:
    return values.cat.ordered or len(values.cat.categories) == 2


class PanelSettings(SplitSettings):
    candidates: tuple[str, ...] = setting(
        (),
        "Markers",
        "Staining scores or genes, each cut at its median. The cohort's other covariates are the clinical factors.",
        main=True,
        options=marker_columns,
    )
    signature: Source | None = setting(
        None, "Markers from a signature", "A table of genes, such as the signature that was ranked in another cohort."
    )
    subgroups: str | None = setting(
        None,
        "Subgroups",
        "A column, such as treatment, each of whose levels also gets panels of its own.",
        main=True,
        options=subgroup_columns,
    )


def named_markers(cohort: Cohort, candidates: tuple[str, ...], signature: Source | None) -> list[str]:
    """The markers as the cohort calls them, sorted."""
    named = list(candidates)
    if signature is not None:
        named += list(read_signature(signature).on(cohort.genes).table["gene"])
    asked = list(dict.fromkeys(named or (cohort.genes if len(cohort.genes) <= MOST_MARKERS else ())))
    if not 0 < len(asked) <= MOST_MARKERS:
        raise PrognosError(
            f"Name from 1 to {MOST_MARKERS} markers (`candidates`), such as {some(marker_columns(cohort)[:3])}."
        )
    allowed = set(marker_columns(cohort))
    names = [name if name in allowed else symbol for name, symbol in zip(asked, to_symbols(asked), strict=True)]
    unknown = [name for name in names if name not in cohort.genes and name not in cohort.clinical]
    if absent := [name for name in unknown if translate([name]).share]:
        raise PrognosError(f"These genes were not measured in this cohort: {some(absent)}. Leave them out.")
    if wrong := [given for given, name in zip(asked, names, strict=True) if name not in allowed]:
        raise PrognosError(
            f"{some(wrong)}: a marker must be a gene, or a column of numbers or ordered levels, such as "
            f"{some(marker_columns(cohort)[:5])}. It must vary, and cannot be the outcome itself or another endpoint."
        )
    return sorted(set(names))


def _with_markers(cohort: Cohort, settings: PanelSettings) -> tuple[Cohort, list[str]]:
    """The cohort without a matrix, with the markers among its covariates; and their names."""
    names = named_markers(cohort, settings.candidates, settings.signature)
    clinical = cohort.clinical.join(cohort.expression[[name for name in names if name not in cohort.clinical]])
    covariates = (*names, *(name for name in cohort.covariates if name not in names))
    slim = replace(cohort, expression=cohort.expression.iloc[:, :0], clinical=clinical, covariates=covariates)
    return replace(slim, outcome=cohort.target()).take(loop.id_order(cohort.samples)), names


def interactions(cohort: Cohort, markers: list[str]) -> pd.DataFrame:
    """Likelihood-ratio tests of each marker (high or low) by each clinical factor, on the patients who have both."""
    columns = cohort.clinical[list(cohort.covariates)]
    codes = marker_values(columns)
    highs = codes[markers].apply(lambda values: above(values.to_numpy(), median_cut(values.to_numpy())))
    rows = []
    for marker, factor in product(markers, columns.columns.drop(markers)):
        high = highs[marker]
        # Ordered levels enter as a score, as they do in the panels.
        other = codes[factor] if Variable.learn(columns[factor]).ordered else columns[factor]
        test = interaction_test(high, other, cohort.target())
        statistic, p = (np.nan, np.nan) if test.separated else (test.chi_square, test.p)
        note = "too few patients in some combination" if np.isnan(p) else ""
        rows.append((marker, factor, int((high.notna() & other.notna()).sum()), statistic, test.df, p, note))
    table = pd.DataFrame(rows, columns=["marker", "factor", "patients", "chi_square", "df", "p", "note"])
    table.insert(6, "fdr", false_discovery_rate(table["p"].to_numpy(float)))
    return table.sort_values("p", kind="stable")


def _kept(model: MarkerPanel, _: pd.DataFrame) -> tuple[str, ...]:
    return model.kept_


def _members(cohort: Cohort, name: str, model: MarkerPanel, kept: list[tuple[str, ...]]) -> list[tuple[Any, ...]]:
    model.fit(cohort.features(), cohort.target())
    cuts = dict(zip(model.marked_.tolist(), model.cuts_, strict=True))
    rows = []
    for at, variable in enumerate(model.encoder_.variables):
        cut = cuts.get(at, np.nan)
        limit = "" if np.isnan(cut) else variable.levels[int(cut)] if variable.levels else f"{cut:.6g}"
        share = np.mean([variable.name in each for each in kept])
        rows.append((name, variable.name, limit, variable.name in model.kept_, share))
    return rows


def _panels(cohort: Cohort, markers: list[str], settings: PanelSettings, group: str) -> Numbers:
    """Markers, clinical factors and both, for one group of patients."""
    factors = [name for name in cohort.covariates if name not in markers]
    columns = {"markers": markers} | ({"clinical": factors, "both": markers + factors} if factors else {})
    blank = MarkerPanel(
        markers=markers, calibrate=False, **(FREEZABLE[PANEL].published if settings.as_published else {})
    )
    models = {name: model_for(cohort, settings, blank, clinical=tuple(each)) for name, each in columns.items()}
    stage = _ELIMINATING.format(group)
    held_out = loop.validate(models, cohort.features(), cohort.target(), settings.plan(), inspect=_kept, stage=stage)
    fitted = [name for name in models if held_out.details[name]]
    lead = fitted[-1]
    members = [row for n in fitted for row in _members(cohort, n, models[n], list(held_out.details[n].values()))]
    beside, values = replace(cohort, covariates=tuple(factors)), marker_values(cohort.clinical[markers])
    return {
        "evidence": gene_evidence(beside, settings.seed, values) if factors else None,
        "panels": pd.DataFrame(
            members, columns=["panel", "variable", "high_is_above", "in_final_panel", "kept_in_splits"]
        ),
        "fitted": fitted,
        "kept": list(models[lead].kept_),
        "performance": measure(cohort, Scores(held_out), {lead: models[lead]}, settings),
        "interactions": interactions(cohort, markers) if factors else None,
    }


def compute(cohort: Cohort, settings: PanelSettings) -> Numbers:
    slim, markers = _with_markers(cohort, settings)
    column = settings.subgroups
    levels = None if column is None else slim.groups(column)
    if column is not None and (column not in subgroup_columns(cohort) or column in markers):
        raise PrognosError(f"`subgroups={column!r}` must have from 2 to 20 levels, and not be a marker or an endpoint.")
    groups = [EVERYONE, *(f"{column} = {level}" for level in (() if levels is None else levels.cat.categories))]
    # Of the three panels, only the largest is shuffled.
    foresee(*(stage for group in groups for stage in stages_of(settings, _ELIMINATING.format(group), 0.5)))
    numbers: Numbers = {"markers": markers, "everyone": _panels(slim, markers, settings, EVERYONE), "subgroups": {}}
    within = replace(slim, covariates=tuple(name for name in slim.covariates if name != column))
    for level in () if levels is None else levels.cat.categories:
        try:
            part = _panels(within.take(np.asarray(levels == level)), markers, settings, f"{column} = {level}")
        except PrognosError as error:
            part = {"error": str(error)}
        numbers["subgroups"][level] = part
    return numbers
