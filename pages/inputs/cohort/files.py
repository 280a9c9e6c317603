"""The files of the cohort being set up. They are kept in the draft, since a page switch empties an uploader."""

from typing import Literal

import streamlit as st

from pages.inputs.cohort.draft import OPTIONS, Draft
from pages.inputs.file_input import MOST_MEGABYTES
from pages.state.session import current_tab
from pages.views.result import download
from pages.views.text import md
from prognos_core.data.errors import counted, some
from prognos_core.data.sources.source import Upload
from prognos_core.readers.templates import TEMPLATES

_FORMATS = {
    "expression": "A table, one file per sample, GCT, a GEO series matrix or h5ad. Or a whole GDC cart or cBioPortal "
    "study, as an archive or as its files.",
    "clinical": "One table or several, cBioPortal or GDC files, CLS, SPSS, SAS or Stata. Optional.",
    "probe_map": "Needed only if the rows are probes.",
}
_MOST_LISTED = 4


def _kept(draft: Draft, name: str) -> tuple[Upload, ...]:
    value = draft.values.get(name)
    return () if not value else tuple(value) if OPTIONS[name].many else (value,)


def _keep(draft: Draft, name: str, uploads: tuple[Upload, ...]) -> None:
    draft.set(name, uploads if OPTIONS[name].many else uploads[-1] if uploads else None)


def _drop_zone(draft: Draft, name: str, label: str, folder: bool = False) -> None:
    """New files add to the earlier ones, and replace those of the same name."""
    tab = current_tab()
    # A new key empties this box alone: the other may be in the middle of an upload.
    drops = st.session_state.get(f"drops/{label}", 0)
    key = f"{tab.generation}/data/{label}/{drops}"

    def add() -> None:
        files = st.session_state[key]
        new = [Upload(file.name, file.getvalue()) for file in (files if OPTIONS[name].many else [files]) if file]
        if replaced := {upload.name for upload in new} & {upload.name for upload in _kept(draft, name)}:
            st.toast(md(f"Replaced the earlier {some(sorted(replaced), 2)}."))
        _keep(draft, name, (*(upload for upload in _kept(draft, name) if upload.name not in replaced), *new))
        st.session_state[f"drops/{label}"] = drops + 1

    many: bool | Literal["directory"] = "directory" if folder else OPTIONS[name].many
    st.file_uploader(label, key=key, on_change=add, accept_multiple_files=many, max_upload_size=MOST_MEGABYTES)


def uploader(draft: Draft, name: str) -> None:
    with st.container(gap="xsmall"):
        _drop_zone(draft, name, OPTIONS[name].title)
        if not (kept := _kept(draft, name)):
            st.caption(_FORMATS[name])
        groups = [kept] if len(kept) > _MOST_LISTED else [(upload,) for upload in kept]
        for number, group in enumerate(groups):
            names = counted(len(group), "file") if len(group) > 1 else group[0].name
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f":material/description: {md(names)}", width="content")
                st.button(
                    "Remove",
                    f"remove/{name}/{number}",
                    type="tertiary",
                    icon=":material/close:",
                    on_click=_keep,
                    args=(draft, name, tuple(upload for upload in kept if upload not in group)),
                )


def uploaders(draft: Draft) -> None:
    for column, name in zip(st.columns(2), ("expression", "clinical"), strict=True):
        with column:
            uploader(draft, name)


def first_steps(draft: Draft) -> None:
    """What is offered until there is a file."""
    with st.columns(2)[0]:
        _drop_zone(draft, "expression", "Or the folder of a download", folder=True)
    st.markdown(
        "Files are taken as they come: any delimiter, gzipped or not, with symbols, Entrez, Ensembl, mouse or "
        "rat ids, as counts or on a log scale. Nothing leaves this machine. To see the plainest layout, "
        "download a template:"
    )
    with st.container(horizontal=True):
        for name, text in TEMPLATES.items():
            download(name, text.encode, name)
