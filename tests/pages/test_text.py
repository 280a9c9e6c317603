import re

import numpy as np
import pandas as pd
import pytest

from pages.views.tables import table_html
from pages.views.text import md, page_words


@pytest.mark.parametrize("label", ["Cut HLA-A at", "t_stage is", "Horizon (months)", "Tree, of 15: 50% / 1.5?"])
def test_an_ordinary_label_reaches_a_screen_reader_without_escapes(label):
    assert md(label) == label


def test_what_would_start_a_list_or_emphasis_is_escaped():
    assert [md(text) for text in ("1. a", "- a", "_a_ *b*")] == [r"1\. a", r"\- a", r"\_a\_ \*b\*"]


@pytest.mark.parametrize(
    ("analysis", "message", "shown"),
    [
        ("", "Check it with `event_value`.", "Check it with “Event value” on the Data page."),
        ("", "Use `scale='counts'` or `time_unit`.", "Use “Scale: Raw counts” or “Time unit” on the Data page."),
        (
            "ntp",
            "Add one (`reference`), or `weighted=False`.",
            "Add one (“Scale on a reference”), or “Use weights: off”.",
        ),
        ("", "The model's 'x `time` y' is no gene.", "The model's 'x `time` y' is no gene."),
        ("signature", "Raise `fdr`, or merge.", "Raise “FDR below”, or merge."),
        ("screen", "Raise `fdr` now.", "Raise “False discovery rate” now."),
        ("ntp", "Try `jobs=1`.", "Try --jobs 1."),
    ],
)
def test_a_page_names_its_fields_and_no_flags(analysis, message, shown):
    assert page_words(message, analysis) == shown


def test_a_short_table_keeps_text_as_text_and_rounds_its_numbers():
    table = pd.DataFrame({"<b>": ["<img src=x>", None], "p": [0.012345, np.nan], "patients": [3.0, np.nan]})
    cells = re.findall(r"<t[hd] [^>]*>(.*?)</t[hd]>", table_html(table))
    assert cells == ["&lt;b&gt;", "p", "patients", "&lt;img src=x&gt;", "0.0123", "3", "", "", ""]
