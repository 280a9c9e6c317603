"""Choosing the cohorts to borrow from: others of the workspace, and examples."""

from typing import Any

import streamlit as st

from pages.state.session import current_tab, remembered
from pages.views.text import md
from prognos_core.analyses.borrowing.lenders import as_lender
from prognos_core.data.cohort import Cohort
from prognos_core.data.sources.source import Source, source_name
from prognos_core.readers.examples import EXAMPLES
from prognos_core.runtime.settings import Option

_HELP = (
    "Other cohorts of this disease, whose genes and outcomes the blend, ridge and the short equation also learn from. "
    "A patient who is also in this cohort is never borrowed. To use your own, set it up on the Data page first."
)


def _offered(cohort: Cohort) -> dict[str, Cohort | str]:
    """By title, those with genes and this kind of outcome."""
    kind, known = cohort.outcome and cohort.outcome.kind, current_tab().workspace.cohorts
    others = {
        name: each
        for name, each in known.items()
        if name != cohort.name and len(each.genes) and each.outcome and each.outcome.kind == kind
    }
    opened = {each.origin.arguments for each in known.values()}
    examples = {
        f"Example: {example.title}": name
        for name, example in EXAMPLES.items()
        if example.genes and not example.synthetic and ("--example", name) not in opened
        if ("time" in example.defaults) == (kind == "survival")
    }
    return {**others, **examples}


def lenders_input(option: Option, draft: dict[str, Any], cohort: Cohort, scope: str) -> tuple[Source, ...]:
    scope, offered = f"{scope}/{option.name}", _offered(cohort)
    memory, given = current_tab().state.setdefault(f"file/{scope}", {"round": 0}), tuple(draft.get(option.name, ()))
    files: dict[str, Source] = memory.setdefault("files", {})

    def source(title: str) -> Source:
        """Writing a cohort as a file takes a second, so it is done once."""
        if not isinstance(each := offered[title], Cohort):
            return each
        if (key := f"{each.digest}/{each.name}") not in files:
            files[key] = as_lender(each)
        return files[key]

    if memory.get("value") != given or not offered.keys() | memory["earlier"].keys() >= set(memory["chosen"]):
        # The draft was set by an earlier run or a project, or a chosen cohort has left the list.
        titles = {source(title): title for title in offered} if given else {}
        earlier = {f"As before: {source_name(each)}": each for each in given if each not in titles}
        chosen = [*(titles[each] for each in given if each in titles), *earlier]
        memory.update(chosen=chosen, earlier=earlier, round=memory["round"] + 1)
    looks: dict[str, Any] = {"options": [*offered, *memory["earlier"]], "help": md(_HELP), "placeholder": "None"}
    scope = f"{scope}/{memory['round']}"
    chosen = remembered(st.multiselect, option.title, "chosen", [], values=memory, scope=scope, wrap=True, **looks)
    memory["value"] = tuple(memory["earlier"].get(title) or source(title) for title in chosen)
    memory["files"] = {key: file for key, file in files.items() if file in memory["value"]}
    return memory["value"]
