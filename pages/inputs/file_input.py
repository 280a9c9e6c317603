"""A setting that is a file: bundled, uploaded, pasted, or another cohort of the workspace."""

from functools import partial
from typing import Any

import streamlit as st

from pages.inputs.signature_preview import show_signature
from pages.state.session import current_tab, current_workspace, remembered
from pages.views.text import md, page_words
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.sources.source import Source, Upload
from prognos_core.readers.files.limits import LIMITS
from prognos_core.reports.tables import matrix_name, matrix_upload
from prognos_core.runtime.settings import Option

MOST_MEGABYTES = LIMITS["bytes"] // 10**6
_NONE, _UPLOAD, _PASTE = "none:", "upload:", "paste:"


def kept_upload(label: str, name: str, values: dict[str, Any], scope: str = "", **arguments: Any) -> Upload | None:
    """An uploader whose file stays in `values[name]` after a page switch has emptied the widget."""
    key = f"{current_tab().generation}/{scope}/{name}"

    def keep() -> None:
        file = st.session_state[key]
        values[name] = file and Upload(file.name, file.getvalue())

    arguments.setdefault("max_upload_size", MOST_MEGABYTES)
    if st.file_uploader(label, key=key, on_change=keep, **arguments) is None and values.get(name):
        st.caption(md(f"In use: {values[name].name}"))
    return values.get(name)


def _way_to(value: Source | None) -> dict[str, Any]:
    """The entry of the menu that gives this value."""
    if not isinstance(value, Upload):
        return {"way": value or _NONE}
    for name, cohort in current_workspace().cohorts.items():
        if value.name == matrix_name(cohort) and value == matrix_upload(cohort):
            return {"way": f"cohort:{name}", "digest": cohort.digest, "matrix": value}
    return {"way": _UPLOAD, "file": value}


def file_input(option: Option, draft: dict[str, Any], cohort: Cohort | Cohorts, scope: str) -> Source | None:
    tab = current_tab()
    menu = {_NONE: "None"} if option.optional else {}
    menu |= option.library() if option.library else {}
    if option.name.endswith("signature"):
        # On the cohort it came from, a signature would only be marking its own work.
        derived = {name: file for name, (file, home) in tab.workspace.signatures.items() if home != cohort.name}
        menu |= {f"derived:{name}": name for name in derived}
    if option.matrix:
        menu |= {f"cohort:{name}": f"Cohort: {name}" for name in tab.workspace.cohorts if name != cohort.name}
    menu |= {_UPLOAD: "Upload a file…"} | ({_PASTE: "Paste a list…"} if option.paste else {})

    value = draft.get(option.name, option.default)
    memory = tab.state.setdefault(f"file/{scope}/{option.name}", {})
    if memory.get("value", ...) != value:
        # The draft was set from elsewhere, by an example or a project.
        memory.clear()
        memory |= _way_to(value)
    help, scope = md(page_words(option.help, scope.rpartition("/")[2])), f"{scope}/{option.name}"
    ask = partial(remembered, values=memory, scope=scope)
    way = ask(st.selectbox, option.title, "way", next(iter(menu)), options=list(menu), format_func=menu.get, help=help)
    kind, _, name = way.partition(":")
    if way == _UPLOAD:
        value = kept_upload(f"{option.title} file", "file", memory, scope, label_visibility="collapsed")
    elif way == _PASTE:
        text = ask(st.text_area, f"Pasted {option.title.lower()}", "text", "", placeholder=option.paste)
        value = Upload(f"pasted_{option.name}.txt", text.encode()) if text.strip() else None
    elif kind == "derived":
        value = tab.workspace.signatures[name][0]
    elif kind == "cohort":
        other = tab.workspace.cohorts[name]
        if memory.get("digest") != other.digest:
            memory |= {"digest": other.digest, "matrix": matrix_upload(other)}
        value = memory["matrix"]
    else:
        value = None if way == _NONE else way
    if isinstance(value, Upload) and (option.paste or option.name.endswith(("signature", "gene_sets"))):
        show_signature(value, cohort, memory)
    memory["value"] = value
    return value
