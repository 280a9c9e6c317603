"""What a pasted or uploaded signature was understood as, shown before anything is run with it."""

import streamlit as st

from pages.views.text import md, page_words, show_error
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.errors import PrognosError, counted, some
from prognos_core.data.signature import Signature
from prognos_core.data.sources.source import Upload
from prognos_core.readers.genes.signature import read_signature
from prognos_core.readers.genes.symbols import translate

_MOST_CLASSES = 8


def _understood(signature: Signature, cohort: Cohort | Cohorts) -> list[str]:
    table, lines = signature.table, []
    coverage = signature.coverage(cohort.genes)
    for name, markers, found in coverage[["class", "markers", "found"]].to_numpy()[:_MOST_CLASSES]:
        own = table[table["class"] == name]
        genes = own["gene"] + own["weight"].map(" ({:.3g})".format) if "weight" in own else own["gene"]
        lines.append(f"**{md(name)}**: {md(some(genes, 4))}. Measured here: {found:,} of {markers:,}.")
    if len(coverage) > _MOST_CLASSES:
        lines.append(f"Further classes: {len(coverage) - _MOST_CLASSES:,}.")
    absent = table.loc[~table.filter(["gene", "probe"]).isin(set(cohort.genes)).any(axis=1), "gene"].drop_duplicates()
    if len(unmeasured := absent[translate(absent).known]):
        lines.append(md(f"Genes that this cohort did not measure: {some(unmeasured)}."))
    return lines + [md(page_words(note)) for note in signature.notes]


def show_signature(file: Upload, cohort: Cohort | Cohorts, memory: dict[str, object]) -> None:
    """`memory` spares reading a large file again on each click."""
    if memory.get("previewed") != (key := (file.digest, cohort.digest)):
        try:
            signature = read_signature(file)
        except PrognosError as error:
            show_error(error)
            return
        classes = "one class" if len(signature.classes) == 1 else f"{len(signature.classes):,} classes"
        heading = f"Read as {counted(len(signature.table), 'marker')} in {classes}:"
        memory |= {"previewed": key, "preview": "  \n".join([heading, *_understood(signature, cohort)])}
    st.caption(memory["preview"])
