"""One analysis, three faces: the page, the command and Python all call an `Analysis`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, partial
from importlib.metadata import version
from platform import python_version
from typing import Any, ClassVar

import pandas as pd

from prognos_core.analyses.circularity import Independence, late_covariates, without_own_patients
from prognos_core.analyses.circularity_telling import follow_up_note, tell_origin
from prognos_core.analyses.honouring import refuse_unhonoured
from prognos_core.analyses.identifiers import identifiers
from prognos_core.analyses.repeats import each_patient_once, with_patients_known
from prognos_core.analyses.result import Key, Numbers, Provenance, Result, Verdict
from prognos_core.analyses.titles import signature_title, with_display_names
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.errors import PrognosError, counted, some
from prognos_core.data.outcome import Survival
from prognos_core.data.signature import Signature
from prognos_core.data.sources.source import Upload
from prognos_core.readers.genes.signature import GENE_SETS, read_signature
from prognos_core.runtime.remarks import collecting_remarks
from prognos_core.runtime.settings import Settings, setting
from prognos_core.runtime.workers import computing, one_thread
from prognos_core.store.cohort_file import Several
from prognos_core.version import __version__

_LARGEST_KEPT_UPLOAD = 5_000_000
_MOST_KEYS = 4


class AnalysisSettings(Settings):
    seed: int = setting(0, "Seed", "Fixes every random draw.", low=0, high=2**31 - 1)

    def gene_lists(self, *names: str) -> list[Signature]:
        """Those that were given for these settings."""
        sources = (getattr(self, name, None) for name in names)
        return [read_signature(source) for source in dict.fromkeys(sources) if source is not None]

    def signatures_on_trial(self) -> list[Signature]:
        """The gene lists whose worth the result speaks to. The patients they came from never reach the analysis."""
        return self.gene_lists("signature", "then_signature", "fixed_genes")


def grouping_columns(cohort: Cohort) -> list[str]:
    """Clinical columns with few enough values to be classes."""
    return [name for name in cohort.clinical if 2 <= cohort.clinical[name].nunique() <= 20]


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "pandas", "scikit-learn")}
    return {"prognos": __version__, "python": python_version(), **libraries}


def _settle_keys(verdict: Verdict, numbers: Numbers, cohort: Cohort) -> None:
    """From two to four key numbers, the gene lists among them. Any more fold away."""
    lists = [
        Key(f"Genes of “{signature_title(name)}” measured", f"{measured:,} of {listed:,}")
        for name, measured, listed in dict.fromkeys(numbers["gene_lists"])
    ]
    if len(lists) > _MOST_KEYS // 2:  # or they would crowd out the result itself
        verdict.details += [key.text for key in lists]
        lists = []
    room = _MOST_KEYS - len(lists)
    verdict.details[:0] = [key.text for key in verdict.keys[room:]]
    verdict.keys[room:] = []
    verdict.keys += lists
    if len(verdict.keys) == 1:
        events = counted(int(cohort.outcome.event.sum()), "event") if isinstance(cohort.outcome, Survival) else ""
        verdict.keys.append(Key("Patients", f"{len(cohort):,}", events))


@dataclass(frozen=True)
class Analysis[S: AnalysisSettings, C: Cohort | Cohorts = Any](ABC):
    """Numbers from a cohort, and their telling.

    Attributes:
        name: Its subcommand.
        compute: All the fitting. Nothing in its numbers depends on what the cohort, event or variables are called.
        tell: Words and figures. It fits nothing and reads no file.
        once: Whether its tests take every row to be another patient, so that repeat samples must be left out.
        several: The analysis that takes its place when it is given several cohorts.
    """

    name: str
    title: str
    settings: type[S]
    compute: Callable[..., Numbers]
    tell: Callable[[Numbers, C, S], Result]
    once: bool = False
    several: Analysis[Any] | None = None

    takes_several: ClassVar[bool] = False

    def __call__(
        self,
        cohort: Cohort | Several,
        settings: S | None = None,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        **values: Any,
    ) -> Result:
        """Run it. Settings come as an object, as keywords, or both. `jobs` and `scheduler` change no number."""
        if self.several and isinstance(cohort, Cohorts | list | tuple | dict):
            return self.several(cohort, settings, jobs=jobs, scheduler=scheduler, **values)
        settings = self.settings(**values) if settings is None else settings.replace(**values)
        settings.refuse_idle()
        refuse_unhonoured(self.name, given := self._given(cohort))
        with one_thread, computing(jobs, scheduler), collecting_remarks() as remarks:
            numbers = self._numbers(given, settings)
        numbers["remarks"] = [*numbers.get("remarks", ()), *remarks]
        provenance = Provenance(
            analysis=self.name,
            cohort_digest=given.digest,
            settings=settings.plain(),
            arguments=(self.name, *given.origin.arguments, *settings.arguments(), "--out", f"{self.name}-result"),
            inputs={**given.origin.digests, **settings.digests()},
            versions=versions(),
            created=datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        )
        return self.told(numbers, settings, provenance, given)

    @abstractmethod
    def _given(self, cohort: Cohort | Several) -> C: ...

    @abstractmethod
    def _numbers(self, cohort: C, settings: S) -> Numbers: ...

    @abstractmethod
    def _words(self, numbers: Numbers, cohort: C, settings: S) -> Result: ...

    def told(self, numbers: Numbers, settings: S, provenance: Provenance, cohort: C) -> Result:
        if cohort.digest != provenance.cohort_digest:
            raise PrognosError("These numbers are of other patients or values. Run the analysis again.")
        result = self._words(numbers, cohort, settings)
        result.notes += [note for note in numbers["remarks"] if note not in " ".join(result.notes)]
        uploads = [source for source in settings.sources() if isinstance(source, Upload)]
        return replace(
            result,
            title=result.title or self.title,
            notes=list(dict.fromkeys(with_display_names(note, cohort) for note in result.notes)),
            citations=list(dict.fromkeys(result.citations)),
            uploads=[upload for upload in uploads if len(upload.content) <= _LARGEST_KEPT_UPLOAD],
            provenance=replace(provenance, cohort=cohort.name),
            numbers=numbers,
            cohort=cohort,
            settings=settings,
            retell=partial(self.told, numbers, settings, provenance),
        )


class CohortAnalysis[S: AnalysisSettings](Analysis[S, Cohort]):
    """`compute` and `tell` get one cohort, less the patients who cannot count."""

    def _given(self, cohort: Cohort | Several) -> Cohort:
        if not isinstance(cohort, Cohort):
            raise PrognosError(f"This takes one cohort, from load_cohort, and was given a {type(cohort).__name__}.")
        for table in cohort.expression, cohort.clinical:
            if table.shape[1] and table.columns.inferred_type != "string":
                others = some(name for name in table.columns if not isinstance(name, str))
                raise PrognosError(
                    f"A column's name must be text, unlike {others}. Rename it, as with rename(columns=str)."
                )
        return cohort

    def _numbers(self, cohort: Cohort, settings: S) -> Numbers:
        analysed, notes = each_patient_once(cohort) if self.once else (with_patients_known(cohort), [])
        analysed, origins = without_own_patients(analysed, on_trial := settings.signatures_on_trial())
        numbers = self.compute(analysed, settings)
        lists = [each for each in (*on_trial, *settings.gene_lists("signature", "known_genes")) if len(each.table)]
        return numbers | {
            "analysed": cohort.samples.isin(analysed.samples),
            "origins": [vars(origin) for origin in origins],
            "gene_lists": [(each.name, *each.measured(cohort.genes)) for each in lists if each.name not in GENE_SETS],
            "remarks": notes,
        }

    def _words(self, numbers: Numbers, cohort: Cohort, settings: S) -> Result:
        analysed = cohort if numbers["analysed"].all() else cohort.take(numbers["analysed"])
        result = self.tell(numbers, analysed, settings)
        _settle_keys(result.verdict, numbers, analysed)
        for origin in numbers["origins"]:
            tell_origin(result, Independence(**origin))
        if cohort.outcome and (late := some(map(cohort.label, late_covariates(cohort)))):
            result.verdict.cautions.append(f"Whatever uses {late} holds only if that was known when follow-up began.")
        result.identifiers = identifiers(cohort)
        result.notes += follow_up_note(cohort)
        if cohort.notes and "notes" not in result.tables:
            result.add_table("data_notes", pd.DataFrame(cohort.notes), "How the files were read")
        return result


def analysis[S: AnalysisSettings](
    name: str,
    title: str,
    settings: type[S],
    compute: Callable[[Cohort, S], Numbers],
    once: bool = False,
    several: Analysis[Any] | None = None,
) -> Callable[[Callable[[Numbers, Cohort, S], Result]], Analysis[S]]:
    """Decorates the function that tells."""
    return lambda tell: CohortAnalysis(name, title, settings, compute, tell, once, several)
