import pandas as pd

from prognos_core.figures.survival.forest import forest_figure
from prognos_core.figures.survival.narrow_forest import is_forest, stacked
from prognos_core.figures.survival.pooled_forest import pooled_forest

ROWS = pd.DataFrame({"heading": ["One", "Two"], "label": ["A <b>long</b> name for a row", "B"], "low": [1, 0.25]})
ROWS = ROWS.assign(high=4 * ROWS["low"], estimate=2 * ROWS["low"], pooled=False)


def test_a_narrow_forest_has_the_same_bars_with_their_numbers_below():
    extra = {"model": "crude", "p": [0.0001, 0.5], "patients": [100, 90], "events": 30, "note": ""}
    wide = forest_figure(ROWS.assign(hazard_ratio=ROWS["estimate"], **extra))
    before = wide.to_json()
    bars, numbers = (narrow := stacked(wide)).data
    assert (is_forest(wide), is_forest(narrow), wide.to_json()) == (True, False, before)
    assert (list(bars.x), list(bars.y)) == ([2, 0.5], list(wide.data[0].y))
    assert [text.replace("<br>", " ") for text in numbers.text] == [
        "2.00 (1.00 to 4.00), p 0.00010, 30/100",
        "0.50 (0.25 to 1.00), p 0.50, 30/90",
    ]
    assert "<b>" not in narrow.layout.yaxis.ticktext[0]


def test_the_reference_line_passes_every_bar_and_no_heading():
    wide = pooled_forest(ROWS, "Ratio")
    for figure in (wide, stacked(wide)):
        headings = [note.y for note in figure.layout.annotations if note.yref != "paper"]
        crossed = [any(line.y0 < y < line.y1 for line in figure.layout.shapes) for y in (*figure.data[0].y, *headings)]
        assert crossed == [True, True, False, False]
