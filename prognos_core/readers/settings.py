"""Everything that says which cohort to load and how to understand it."""

from typing import Literal

from prognos_core.data.event_names import CompetingName, EventName
from prognos_core.data.sources.source import Source
from prognos_core.runtime.settings import Settings, setting

Scale = Literal["auto", "log", "linear", "counts", "log-counts", "ct"]


class DataSettings(Settings):
    example: str | None = setting(None, "Example", "A bundled cohort, instead of files.")
    expression: tuple[Source, ...] = setting(
        (), "Expression file", "The matrix, or a download as a folder or archive. Repeat for several files."
    )
    clinical: tuple[Source, ...] = setting(
        (), "Clinical file", "The clinical table. Repeat for several, such as patient and sample files."
    )
    covariates: tuple[str, ...] | None = setting(None, "Covariates", "Clinical columns that models may use.")
    id_column: str | None = setting(None, "Sample id column", "The clinical column that names the samples.")
    time: str | None = setting(None, "Time column", "Time to the event or last follow-up, or its date.")
    event: str | None = setting(None, "Event column", "Whether the event happened.")
    event_value: tuple[str, ...] = setting(
        (), "Event value", "The values of the event column that mean the event. Others are censored, or compete."
    )
    competing_value: tuple[str, ...] = setting(
        (),
        "Competing value",
        "The values of the event column that mean something which rules the event out, such as death from another "
        "cause. Risks then allow for it.",
    )
    event_name: EventName | None = setting(
        None, "The event is", "What results and a patient's page call the event, if its column's name does not say."
    )
    competing_name: CompetingName | None = setting(
        None, "The competing event is", "What results and a patient's page call the competing event."
    )
    entry: str | None = setting(
        None,
        "Entry column",
        "For delayed entry: when each patient came under observation, counted from the same start as the time.",
    )
    censor_time: str | None = setting(
        None, "Last follow-up column", "Used where the time column is empty and there was no event."
    )
    start: str | None = setting(None, "Start date column", "Where follow-up starts, if the time is a date.")
    date_order: Literal["auto", "day-first", "month-first", "half-swapped"] = setting(
        "auto",
        "Date order",
        "How to read a date such as 01/02/2024. half-swapped undoes a spreadsheet's swap of day and month.",
        labels={"day-first": "Day first", "month-first": "Month first", "half-swapped": "Undo the swap"},
    )
    time_unit: Literal["auto", "days", "weeks", "months", "years", "unknown"] = setting(
        "auto", "Time unit", "The unit of follow-up. By default it is taken from the column's name."
    )
    horizon: float | None = setting(
        None, "Horizon", "The time at which risk is predicted, in the unit of follow-up.", low=0
    )
    label: str | None = setting(None, "Class column", "A class as the outcome, instead of survival.")
    positive: str | None = setting(None, "Class to predict", "The value of the class column to predict.")
    where: tuple[str, ...] = setting(
        (), "Subgroup", "Keep the patients who meet every filter, such as er=1,age>=50,grade=2|3."
    )
    read_as: tuple[str, ...] = setting(
        (), "Read cells as", "Replace a value of a clinical column, such as age:999=NA or age:>89=90."
    )
    thousands: tuple[str, ...] = setting((), "Thousands in", "Clinical columns in which 4.405 means 4405.")
    disagreeing: Literal["ask", "first", "last", "missing"] = setting(
        "ask", "Values that disagree", "Which to take where rows or clinical files differ on one patient."
    )
    accept: tuple[str, ...] = setting(
        (), "Checked and right", "Questioned data to take as they are, by the name that the question gives."
    )
    scale: Scale = setting(
        "auto",
        "Scale",
        "What the values are. log: used as they are; linear: logged; counts: corrected for depth and logged; "
        "log-counts: logged counts, corrected for depth; ct: qPCR cycles, whose sign is turned.",
        labels={
            "auto": "Recognise",
            "log": "Log scale (use as is)",
            "linear": "Linear (intensities, TPM)",
            "counts": "Raw counts",
            "log-counts": "Logged raw counts",
            "ct": "qPCR cycles (Ct)",
        },
    )
    layout: Literal["auto", "genes-in-rows", "samples-in-rows"] = setting(
        "auto",
        "Layout",
        "Which way round the expression file is.",
        labels={"auto": "Recognise", "genes-in-rows": "Genes in rows", "samples-in-rows": "Samples in rows"},
    )
    markers: tuple[str, ...] | None = setting(
        None, "Marker columns", "In one table of markers and clinical data, the columns that are markers."
    )
    probe_map: Source | None = setting(None, "Probe map", "A table of probe and gene, or a GEO platform table.")
    collapse: Literal["median", "highest-mean"] = setting(
        "median",
        "Several rows for one gene",
        "Take their median, or the row with the highest mean. That row is chosen on all samples, before any split.",
        labels={"median": "Median", "highest-mean": "Row with the highest mean"},
    )
    strand: Literal["unstranded", "forward", "reverse"] = setting(
        "unstranded", "Strand", "Which column of STAR counts to use."
    )
    measure: str | None = setting(
        None, "Values to read", "Where there are several: a file of a download, a layer of h5ad, or a kind of column."
    )
    cls_order: Literal["auto", "number", "appearance"] = setting(
        "auto", "Order of CLS classes", "Whether a CLS file names its classes by label number or as they first appear."
    )
    decimal: Literal["auto", "point", "comma"] = setting(
        "auto", "Decimal mark", "Settles whether 1,234 is about one or about a thousand."
    )
    sheet: tuple[str, ...] = setting(
        (), "Sheet", "The sheet to read in a workbook; two names for expression, then clinical data."
    )

    def idle(self) -> dict[str, str]:
        if self.example:
            return {}  # It brings an outcome of its own.
        idle = {} if self.label else {"positive": "no class is the outcome"}
        if not (self.time or self.event):
            survival = ("event_value", "event_name", "censor_time", "start", "time_unit", "horizon")
            idle |= dict.fromkeys((*survival, "competing_value", "entry"), "survival is not the outcome")
        if not self.competing_value:
            idle["competing_name"] = "no value competes"
        return idle
