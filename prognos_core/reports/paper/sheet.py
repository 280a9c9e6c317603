"""One patient's page as a description, for Word. It is for that patient, and so has their name."""

from functools import partial

from prognos_core.analyses.patient.sheet import FACTS
from prognos_core.analyses.result import Result, Verdict
from prognos_core.reports.blocks import Document, Finding, Numbered, Paragraph, Picture
from prognos_core.reports.finished.plain import plain_table
from prognos_core.reports.paper.outline import NO_DEVICE
from prognos_core.reports.wording import report_words, reworded


def sheet_document(result: Result) -> Document:
    result = reworded(result, report_words)
    headline, facts = (
        Numbered("", plain_table(result.tables[name], result.table_captions[name].title))
        for name in ("headline", FACTS)
    )
    pictures = (
        Numbered("", Picture(caption.title, caption.text, partial(result.figures.__getitem__, name)))
        for name, caption in result.figure_captions.items()
    )
    finding = Finding(Verdict(result.summary, cautions=result.notes))
    return Document(result.title, (finding, headline, *pictures, facts, Paragraph(NO_DEVICE, small=True)))
