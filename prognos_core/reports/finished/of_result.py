"""A result's tables, finished. One that is too long to print is never cut short, unless it is a ranking."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace

import pandas as pd

from prognos_core.analyses.cohort.description import BASELINE_TESTS
from prognos_core.analyses.result import Result
from prognos_core.analyses.titles import readable
from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Survival
from prognos_core.reports.finished import patients, performance, ratios
from prognos_core.reports.finished.plain import plain_table
from prognos_core.reports.finished.table import Row, Table

SUMMARY = "performance_summary"
MOST_ROWS, _MOST_GENES, _BEST, _MOST_COLUMNS = 60, 25, 10, 24
_LONGEST_SIGNATURE = 500
# A table's name, and the columns by one of which it may be sorted, best first.
_RANKINGS = {"screen": ("p",), "genes": ("p",), "gene_sets": ("p",), "ranking": ("rank",)}
_RATIOS = {"model", "variable", "term", "patients", "events", "low", "high", "p", "note"}
_METRICS = {"model", "metric", "estimate", "low", "high"}


def _run_in(signature: pd.DataFrame, title: str) -> Table:
    """Every gene, but many to a line: a row for each class or direction."""
    seen = readable(signature[signature.columns.intersection(["gene", "class", "direction"])])
    by = next((name for name in ("class", "direction") if name in seen), None)
    groups = seen["gene"].groupby(seen[by] if by else pd.Series("All", seen.index), sort=False, dropna=False)
    rows = tuple(Row((f"{group} ({len(genes)})", ", ".join(genes))) for group, genes in groups)
    return Table(title, (str(by or "").capitalize(), "Genes"), rows, ("The TSV file has each gene's numbers.",))


def _plain(name: str, table: pd.DataFrame, title: str, text: str) -> Table | None:
    if table.shape[1] > _MOST_COLUMNS:
        return None
    if len(table) <= (_MOST_GENES if {"gene", "gene_set", "source"} & set(table) else MOST_ROWS):
        return plain_table(table, title, text)
    if name == "signature" and "gene" in table and len(table) <= _LONGEST_SIGNATURE:
        return _run_in(table, title)
    if by := next((column for column in _RANKINGS.get(name, ()) if column in table), None):
        best = table.sort_values(by, kind="stable").head(_BEST)
        picked = f"These are the first {_BEST} by {by}; the TSV file has them all."
        return plain_table(best, f"{title}: the first {_BEST} of {len(table):,}", picked, text)
    return None


def _time_unit(result: Result, columns: set[Hashable]) -> str:
    """A frozen model may keep its own unit, so a result with a card says nothing."""
    outcome = result.cohort.outcome if isinstance(result.cohort, Cohort) and "card" not in result.tables else None
    timed = {"median", "events"} <= columns or {"time", "until"} & columns
    return outcome.unit_note if timed and isinstance(outcome, Survival) else ""


def _finished(result: Result, tables: Mapping[str, pd.DataFrame], name: str) -> Table | None:
    table, caption = tables[name], result.table_captions[name]
    title, text, columns = caption.title, caption.text, set(table)
    if name == "metrics" and columns >= _METRICS and "cohort" not in columns:
        return performance.all_metrics(table, title, text)
    if name == "differences" and columns >= {*_METRICS, "less"}:
        return performance.paired_differences(table, title, text)
    if name == "baseline" and "p" in (numbers := result.tables[name]) and isinstance(result.cohort, Cohort):
        return patients.baseline_by_group(numbers, table, result.cohort, text.partition(BASELINE_TESTS)[2].strip())
    if name == "auc_over_time" and columns >= {"cohort", "pooled", "time", "estimate", "low", "high"}:
        return performance.auc_by_cohort(table, title, text)
    if name == "baseline" and len(tables.get("equation", ())) > MOST_ROWS:
        return None  # of no use without the equation
    if name == "gain":
        table = table.rename(columns={"estimate": "gain"})
    if name == "pooled" and "I²" in columns:
        adjusted = [detail for detail in result.verdict.details if " was adjusted for " in detail]
        return ratios.ratios_by_cohort(table, tables.get("pooled_adjusted"), " ".join(adjusted))
    if columns >= _RATIOS and (columns & {"hazard_ratio", "odds_ratio"} or name == "subdistribution_ratios"):
        by = ratios.ratios_by_subgroup if "interaction_p" in columns else ratios.ratios_by_variable
        return by(table, title, text)
    unit = _time_unit(result, columns)
    return _plain(name, table, title, text if unit in text else f"{text} {unit}")


def finished_tables(result: Result, tables: Mapping[str, pd.DataFrame]) -> Iterator[tuple[str, Table | None]]:
    """`tables` are those of the result that may be printed, as shown. None stands for one that is too long."""
    metrics = tables.get("metrics", pd.DataFrame())
    if len(metrics) and set(metrics) >= _METRICS and "cohort" not in metrics:
        outside = "training_held_out" in metrics
        title = f"Performance in {'the validation cohort' if outside else 'held-out patients'}"
        about = result.table_captions["metrics"].text.partition(". ")[0].removesuffix(".")
        summary = performance.main_performance(metrics, tables.get("differences"), title, about and f"{about}.")
        yield SUMMARY, summary
    for name, table in tables.items():
        if len(table) and not (name == "pooled_adjusted" and "I²" in tables.get("pooled", ())):
            made = _finished(result, tables, name)
            yield name, made and replace(made, notes=tuple(" ".join(note.split()) for note in made.notes))
