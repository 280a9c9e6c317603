"""The result of a screen of every gene."""

from prognos_core.analyses.base import analysis
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.analyses.survival.screen import ONE_VALUE, ScreenSettings, compute
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import counted, some
from prognos_core.figures.expression.volcano import READING, volcano_figure
from prognos_core.stats.regression.ratios import SEPARATES

VOLCANO = "Volcano plot"
_FEW_EVENTS = 20


@analysis("screen", "Genome-wide Cox screen", ScreenSettings, compute, once=True)
def screen(numbers: Numbers, cohort: Cohort, settings: ScreenSettings) -> Result:
    """Which genes go with survival, once the number of genes is allowed for? Fits a Cox model for each.

    The table `screen` has each gene's hazard ratio per SD, its p-value and its false discovery rate.
    """
    table, harmful, patients, events = (numbers[key] for key in ("screen", "harmful", "patients", "events"))
    found = (table["fdr"] < settings.fdr).sum()
    columns = [cohort.label(str(cohort.column(name).name)) for name in settings.adjust]
    adjusted = f", adjusted for {some(columns, 6)}" if settings.adjust else ""
    verdict = Verdict(
        f"{found:,} of {len(table):,} genes go with {cohort.survival().noun} at FDR < {settings.fdr:g}{adjusted}"
        + (f": {harmful:,} with a higher risk, {found - harmful:,} with a lower." if found else "."),
        [
            Key("The strongest gene", table["gene"][0], f"FDR {table['fdr'][0]:.2g}"),
            Key("Patients", f"{patients:,}", counted(events, "event")),
        ],
    )
    result = Result(
        verdict,
        methods=f"A Cox model with Efron's method for ties was fitted for each of {len(table):,} genes{adjusted}, "
        "on the patients in whom it was measured. P-values came from likelihood-ratio tests, and false discovery "
        "rates from the method of Benjamini and Hochberg.",
    )
    if (outcome := cohort.survival()).causes is not None:
        verdict.cautions.append(
            f"This tests the cause-specific hazard: the rate of {outcome.noun} among patients who have had neither it "
            f"nor {outcome.competing_noun}. For a gene's bearing on the incidence, draw its curves."
        )
        result.methods += " Hazards were cause-specific: a competing event counted as censoring."
    if outcome.entry is not None:
        result.methods += " Patients were at risk only after their entry (left truncation)."
    if patients < len(cohort):
        verdict.cautions.append(f"{patients:,} of {len(cohort):,} patients have every covariate.")
    if events < _FEW_EVENTS:
        verdict.cautions.append(f"With so few events ({events}), the smallest p-values are rough.")
    lopsided = table[table["note"] == ONE_VALUE]
    if len(doubtful := lopsided["gene"][lopsided["fdr"] < settings.fdr]):
        verdict.cautions.append(f"Found, but resting on one patient's extreme value: {some(doubtful)}.")
    # No caution, since most real cohorts have dozens of such genes.
    if len(hidden := lopsided["gene"][lopsided["fdr"] >= settings.fdr]):
        result.notes.append(f"Not found, but one patient's extreme value may hide an effect: {some(hidden)}.")
    if untested := len(cohort.genes) - len(table):
        result.notes.append(f"Genes not tested, being constant or missing in over half of the patients: {untested:,}.")
    if len(separating := table["gene"][table["note"] == SEPARATES]):
        result.notes.append(
            f"Genes with no finite hazard ratio are in the table and not in the plot: {some(separating)}."
        )
    result.add_figure("volcano", lambda: volcano_figure(table, settings.fdr), VOLCANO, READING)
    result.add_table(
        "screen",
        table,
        "Every gene",
        "Hazard ratios are per SD; coefficient and error are per unit of log expression. The ratios of the top "
        "genes are exaggerated, since they were picked for being large.",
    )
    return result
