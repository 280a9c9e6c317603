# Written by `make stub` from the settings. Do not edit.
from collections.abc import Sequence
from typing import Any, Literal

from prognos_core.runtime.settings import Settings
from prognos_core.store.cohort_file import Several
from prognos_core.data.cohort import Cohort as Cohort
from prognos_core.data.cohorts import Cohorts as Cohorts
from prognos_core.figures.saving.style import FigureStyle as FigureStyle
from prognos_core.data.errors import PrognosError as PrognosError
from prognos_core.analyses.result import Result as Result
from prognos_core.methods.catalogue import build_model as build_model
from prognos_core.store.cohort_file import load_cohorts as load_cohorts
from prognos_core.frozen.file import load_model as load_model
from prognos_core.project import load_project as load_project
from prognos_core.store.cohort_file import read_cohort as read_cohort
from prognos_core.readers.genes.network import read_network as read_network
from prognos_core.readers.genes.signature import read_signature as read_signature
from prognos_core.figures.saving.files import save_figure as save_figure
from prognos_core.reports.study_files import write_report as write_report
from prognos_core.reports.folder import write_result as write_result
from prognos_core.version import __version__ as __version__

def added_value(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, as_published: bool = False,
    folds: int = 5, repeats: int = 2, splits: int | None = None, test_fraction: float = 0.2,
    train_size: int | None = None, balanced: bool = False, leave_one_out: bool = False, permutations: int = 0,
    cut: float | None = None, genes: int = 200,
    stopping: Literal['auto', 'validation', 'active_set', 'trace'] = 'auto', gene_counts: Any = (50, 200, 500),
    steps: int = 500, prevalidation: Literal['auto', 'k-fold', 'leave-one-out'] = 'auto',
    clinical_offset: bool = False, jobs: int | None = None, scheduler: str | None = None,
) -> Result:
    """Test whether the genes hold information beyond the clinical variables, and measure what prediction gains."""

def compare(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, as_published: bool = False,
    folds: int = 5, repeats: int = 2, splits: int | None = None, test_fraction: float = 0.2,
    train_size: int | None = None, balanced: bool = False, leave_one_out: bool = False, permutations: int = 0,
    cut: float | None = None, signature: Any = None, network: Any = 'string', set: str | Sequence[str] = (),
    own_scores: Any = (), average_absent: bool = False, scores: str | Sequence[str] = (),
    covariate_scores: str | Sequence[str] = (), borrow: Any = (),
    models: Any = ('clinical', 'random', 'ridge', 'ntp', 'netrank', 'prevalidated', 'trees', 'consensus'),
    jobs: int | None = None, scheduler: str | None = None,
) -> Result:
    """Rank models on shared splits, and say whether any clearly beats the clinical variables or the other models."""

def cox(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, own_scores: Any = (),
    average_absent: bool = False, signature: Any = None, metagenes: int = 200, by: str | None = None,
    adjust: str | Sequence[str] | None = None, subgroups: str | Sequence[str] = (),
    reference: str | Sequence[str] = (), merge: str | Sequence[str] = (), per: str | Sequence[str] = (),
    strata: str | Sequence[str] = (), varying: str | Sequence[str] = (), change_at: float | None = None,
    spline: str | Sequence[str] = (), knots: int = 4, imputations: int = 0, jobs: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Crude and adjusted hazard ratios of a factor: do they hold over time, and in every subgroup?"""

def cross_cohort(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, signature: Any = None,
    network: Any = 'string', set: str | Sequence[str] = (), own_scores: Any = (), average_absent: bool = False,
    map: str | Sequence[str] = (), only: str | Sequence[str] = (),
    unit: Literal['auto', 'days', 'weeks', 'months', 'years'] = 'auto',
    models: Any = ('random', 'ridge', 'lasso', 'ntp', 'prevalidated', 'trees', 'consensus'),
    scores: str | Sequence[str] = (), genes_only: bool = False,
    interval: Literal['hartung-knapp', 'normal'] = 'hartung-knapp', jobs: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Train each method on some cohorts and test it on another: the fair leaderboard."""

def derive_signature(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, by: str | None = None,
    fdr: float = 0.05, most: int | None = None, as_published: bool = False, jobs: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Find the genes that mark each class. The table `signature` classifies other cohorts; `markers` has the tests."""

def external(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, model: Any = None,
    cut: float | None = None, own_scores: Any = (), average_absent: bool = False,
    harmonise: Literal['none', 'standardise'] = 'none', training: Any = None, least_coverage: float = 0.5,
    adjust: str | Sequence[str] = (), subgroups: str | Sequence[str] = (), scores: str | Sequence[str] = (),
    truth: str | None = None, match: str | Sequence[str] = (), jobs: int | None = None, scheduler: str | None = None,
) -> Result:
    """Test a frozen model, unchanged, on another cohort. Its training patients are found and left out."""

def external_across(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, model: Any = None,
    cut: float | None = None, own_scores: Any = (), average_absent: bool = False,
    harmonise: Literal['none', 'standardise'] = 'none', training: Any = None, least_coverage: float = 0.5,
    adjust: str | Sequence[str] = (), subgroups: str | Sequence[str] = (), scores: str | Sequence[str] = (),
    map: str | Sequence[str] = (), only: str | Sequence[str] = (),
    unit: Literal['auto', 'days', 'weeks', 'months', 'years'] = 'auto', at: float | None = None,
    interval: Literal['hartung-knapp', 'normal'] = 'hartung-knapp', jobs: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Test a frozen model, unchanged, in each of several cohorts, and pool the results. `external` does this too."""

def fit(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, as_published: bool = False,
    folds: int = 5, repeats: int = 2, splits: int | None = None, test_fraction: float = 0.2,
    train_size: int | None = None, balanced: bool = False, leave_one_out: bool = False, permutations: int = 0,
    cut: float | None = None, signature: Any = None, network: Any = 'string', set: str | Sequence[str] = (),
    borrow: Any = (), model: str = 'consensus', candidates: str | Sequence[str] = (),
    distance: Literal['cosine', 'pearson'] = 'cosine', call_below: float = 0.05, disease: str = '',
    predicts: str = '', population: str = '', jobs: int | None = None, scheduler: str | None = None,
) -> Result:
    """Validate a model, then fit it to all patients and freeze it for other cohorts and single patients."""

def inspect(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, colour_by: str | None = None,
    baseline_by: str | None = None, jobs: int | None = None, scheduler: str | None = None,
) -> Result:
    """How were the files understood, and do any samples stand out? Draws their distributions and a PCA."""

def line_up(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, map: str | Sequence[str] = (),
    only: str | Sequence[str] = (), unit: Literal['auto', 'days', 'weeks', 'months', 'years'] = 'auto',
    jobs: int | None = None, scheduler: str | None = None,
) -> Result:
    """What do several cohorts have in common? Shows their genes, endpoints, units and populations side by side."""

def load_cohort(
    settings: Settings | None = None, *, example: str | None = None, expression: Any = (), clinical: Any = (),
    covariates: str | Sequence[str] | None = None, id_column: str | None = None, time: str | None = None,
    event: str | None = None, event_value: str | Sequence[str] = (), competing_value: str | Sequence[str] = (),
    event_name: Literal['death', 'relapse', 'recurrence', 'metastasis', 'progression'] | None = None,
    competing_name: Literal['death', 'death from another cause', 'another cancer', 'transplantation', 'relapse'] | None = None,
    entry: str | None = None, censor_time: str | None = None, start: str | None = None,
    date_order: Literal['auto', 'day-first', 'month-first', 'half-swapped'] = 'auto',
    time_unit: Literal['auto', 'days', 'weeks', 'months', 'years', 'unknown'] = 'auto', horizon: float | None = None,
    label: str | None = None, positive: str | None = None, where: str | Sequence[str] = (),
    read_as: str | Sequence[str] = (), thousands: str | Sequence[str] = (),
    disagreeing: Literal['ask', 'first', 'last', 'missing'] = 'ask', accept: str | Sequence[str] = (),
    scale: Literal['auto', 'log', 'linear', 'counts', 'log-counts', 'ct'] = 'auto',
    layout: Literal['auto', 'genes-in-rows', 'samples-in-rows'] = 'auto', markers: str | Sequence[str] | None = None,
    probe_map: Any = None, collapse: Literal['median', 'highest-mean'] = 'median',
    strand: Literal['unstranded', 'forward', 'reverse'] = 'unstranded', measure: str | None = None,
    cls_order: Literal['auto', 'number', 'appearance'] = 'auto', decimal: Literal['auto', 'point', 'comma'] = 'auto',
    sheet: str | Sequence[str] = (),
) -> Cohort:
    """Load an example, files, DataFrames or AnnData: join them by sample id, check them, and choose the outcome."""

def markers(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, as_published: bool = False,
    folds: int = 5, repeats: int = 6, splits: int | None = None, test_fraction: float = 0.2,
    train_size: int | None = None, balanced: bool = False, leave_one_out: bool = False, permutations: int = 0,
    network: Any = 'string', damping: str = 'auto', n_genes: int = 7, most_variable: int = 3000,
    known_genes: Any = None, gene_sets: Any = 'msigdb_selection',
    rivals: Literal['fold_change', 't', 'pearson', 'spearman', 'sam', 'cox', 'random', 'network_only', 'neighbours', 'rewired'] | Sequence[Literal['fold_change', 't', 'pearson', 'spearman', 'sam', 'cox', 'random', 'network_only', 'neighbours', 'rewired']] = ('fold_change', 't', 'pearson', 'spearman', 'sam', 'cox', 'random', 'network_only', 'neighbours', 'rewired'),
    fixed_genes: Any = None, curves: bool = True, training_sizes: int | Sequence[int] = (), jobs: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Find a signature by NetRank, and test that way of choosing genes against rivals and controls on shared splits."""

def ntp(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, signature: Any = None,
    truth: str | None = None, match: str | Sequence[str] = (), reference: Any = None,
    distance: Literal['cosine', 'pearson'] = 'cosine', weighted: bool = True, draws: int = 1000, fdr: float = 0.05,
    least_coverage: float = 0.2, tracks: str | Sequence[str] = (), as_published: bool = False,
    jobs: int | None = None, scheduler: str | None = None,
) -> Result:
    """Call each sample's subtype from a signature by nearest template prediction, and say how sure each call is."""

def overfitting(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, as_published: bool = False,
    folds: int = 5, repeats: int = 1, splits: int | None = None, test_fraction: float = 0.2,
    train_size: int | None = None, balanced: bool = False, leave_one_out: bool = False, permutations: int = 24,
    cut: float | None = None, signature: Any = None, network: Any = 'string', set: str | Sequence[str] = (),
    model: str = 'consensus', jobs: int | None = None, scheduler: str | None = None,
) -> Result:
    """Show one model on its own training patients, on held-out ones, and on shuffled outcomes."""

def panel(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, as_published: bool = False,
    folds: int = 5, repeats: int = 2, splits: int | None = None, test_fraction: float = 0.2,
    train_size: int | None = None, balanced: bool = False, leave_one_out: bool = False, permutations: int = 0,
    candidates: str | Sequence[str] = (), signature: Any = None, subgroups: str | None = None,
    jobs: int | None = None, scheduler: str | None = None,
) -> Result:
    """Reduce a few markers and clinical factors to a panel by backward elimination, overall and in each subgroup."""

def pool(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, own_scores: Any = (),
    average_absent: bool = False, signature: Any = None, metagenes: int = 200, map: str | Sequence[str] = (),
    only: str | Sequence[str] = (), unit: Literal['auto', 'days', 'weeks', 'months', 'years'] = 'auto',
    by: str | None = None, adjust: str | Sequence[str] | None = None,
    interval: Literal['hartung-knapp', 'normal'] = 'hartung-knapp', jobs: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Does a gene, a score or a clinical factor go with survival in every cohort? Pools their hazard ratios."""

def pool_genes(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, map: str | Sequence[str] = (),
    only: str | Sequence[str] = (), unit: Literal['auto', 'days', 'weeks', 'months', 'years'] = 'auto',
    adjusted: bool = False, adjust: str | Sequence[str] = (), fdr: float = 0.05, fewest_cohorts: int | None = None,
    interval: Literal['hartung-knapp', 'normal'] = 'normal', jobs: int | None = None, scheduler: str | None = None,
) -> Result:
    """Which genes go with survival across cohorts? Fits a Cox model for each gene in each, and pools them."""

def predict(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, model: Any = None,
    cut: float | None = None, at: float | None = None, disease: str = '', predicts: str = '', population: str = '',
    jobs: int | None = None, scheduler: str | None = None,
) -> Result:
    """Apply a frozen model to each sample that suits it. One sample gets a sheet to print."""

def random_signatures(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, signature: Any = None,
    draws: int = 1000, jobs: int | None = None, scheduler: str | None = None,
) -> Result:
    """Test whether a signature is more strongly tied to the outcome than random sets of as many genes."""

def rank(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, network: Any = 'string',
    damping: str = 'auto', n_genes: int = 7, most_variable: int = 3000, known_genes: Any = None,
    gene_sets: Any = 'msigdb_selection', as_published: bool = False,
    method: Literal['netrank', 'fold_change', 't', 'pearson', 'spearman', 'sam', 'cox', 'random', 'network_only', 'neighbours', 'rewired'] = 'netrank',
    jobs: int | None = None, scheduler: str | None = None,
) -> Result:
    """Rank genes by NetRank or a rival, and draw the power graph of the top ones. Nothing is validated."""

def scores(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, own_scores: Any = (),
    average_absent: bool = False, scores: str | Sequence[str] = (), mine: Any = None, folds: int = 5,
    repeats: int = 2, jobs: int | None = None, scheduler: str | None = None,
) -> Result:
    """Compute published scores and your own, judge each alone and with the clinic, and adjust `mine` for the others."""

def screen(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, adjust: str | Sequence[str] = (),
    fdr: float = 0.05, jobs: int | None = None, scheduler: str | None = None,
) -> Result:
    """Which genes go with survival, once the number of genes is allowed for? Fits a Cox model for each."""

def survival(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, own_scores: Any = (),
    average_absent: bool = False, signature: Any = None, metagenes: int = 200, by: str | None = None,
    split: Literal['auto', 'median', 'quantiles', 'cut', 'best', 'levels'] = 'auto', groups: int = 3,
    cut: float | None = None, then_by: str | None = None, within: str | None = None,
    then_split: Literal['auto', 'median', 'quantiles', 'cut', 'best', 'levels'] = 'auto', then_groups: int = 3,
    then_cut: float | None = None, then_signature: Any = None, landmark: float | None = None, draws: int = 9999,
    permutations: int = 0, network: Any = 'string', jobs: int | None = None, scheduler: str | None = None,
) -> Result:
    """Do patients fare differently when split by a gene, a score or a clinical factor? Draws Kaplan-Meier curves."""

def trees(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, as_published: bool = False,
    folds: int = 5, repeats: int = 2, splits: int | None = None, test_fraction: float = 0.2,
    train_size: int | None = None, balanced: bool = False, leave_one_out: bool = False, permutations: int = 0,
    cut: float | None = None, metagenes: int = 200, depth: int | None = None, min_leaf: int = 5,
    subsamples: int = 150, gene_sets: Any = 'msigdb_selection', jobs: int | None = None, scheduler: str | None = None,
) -> Result:
    """Grow Bayesian trees on metagenes and clinical factors, and predict each patient from trees that did not see them."""

def validate(
    cohort: Cohort | Several, settings: Settings | None = None, *, seed: int = 0, as_published: bool = False,
    folds: int = 5, repeats: int = 2, splits: int | None = None, test_fraction: float = 0.2,
    train_size: int | None = None, balanced: bool = False, leave_one_out: bool = False, permutations: int = 0,
    cut: float | None = None, signature: Any = None, network: Any = 'string', set: str | Sequence[str] = (),
    own_scores: Any = (), average_absent: bool = False, scores: str | Sequence[str] = (),
    covariate_scores: str | Sequence[str] = (), borrow: Any = (), models: Any = ('clinical', 'consensus'),
    jobs: int | None = None, scheduler: str | None = None,
) -> Result:
    """Estimate how well models predict patients they have not seen, on splits that all of them share."""
