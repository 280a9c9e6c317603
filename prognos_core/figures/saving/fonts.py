"""The fonts of saved figures. They come with Prognos, so that the machine's own change nothing."""

import base64
import io
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import matplotlib
import noto_cjk_sans_jp_regular
from matplotlib.font_manager import FontProperties
from matplotlib.ft2font import FT2Font, StyleFlags
from matplotlib.textpath import text_to_path

from prognos_core.data.paths import ASSETS

_DEJAVU = Path(matplotlib.get_data_path(), "fonts", "ttf")
# Liberation Sans has Arial's widths, so a program that puts Arial in its place keeps the layout.
_OWN = {
    False: (ASSETS / "fonts" / "LiberationSans-Regular.ttf", _DEJAVU / "DejaVuSans.ttf"),
    True: (ASSETS / "fonts" / "LiberationSans-Bold.ttf", _DEJAVU / "DejaVuSans-Bold.ttf"),
}
# Chinese, Japanese and Korean.
CJK = Path(str(noto_cjk_sans_jp_regular.FONT_PATH))
# Has a box for every letter.
NO_FONT = _DEJAVU / "LastResortHE-Regular.ttf"


@lru_cache(maxsize=32)
def _opened(path: Path) -> FT2Font:
    return FT2Font(str(path))


def _covers(path: Path, text: str) -> bool:
    return all(_opened(path).get_char_index(ord(letter)) for letter in text)


@lru_cache(maxsize=20_000)
def _font_of(letter: str, bold: bool) -> Path:
    return next((path for path in (*_OWN[bold], *_OWN[False], CJK) if _covers(path, letter)), NO_FONT)


@lru_cache(maxsize=20_000)
def by_font(text: str, bold: bool) -> tuple[tuple[str, Path], ...]:
    """In one piece if possible, so that a script that runs from the right keeps its order."""
    for path in _OWN[bold]:
        if _covers(path, text):
            return ((text, path),)
    return tuple(("".join(letters), path) for path, letters in groupby(text, lambda letter: _font_of(letter, bold)))


def font(path: Path, size: float) -> FontProperties:
    own = _opened(path)
    families = [] if path == NO_FONT else [own.family_name]
    weight = "bold" if StyleFlags.BOLD in own.style_flags else "normal"
    return FontProperties(family=[*families, "Arial", "sans-serif"], weight=weight, size=size, fname=path)


@lru_cache(maxsize=50_000)
def advance(text: str, path: Path) -> float:
    """The width at size 1, with any spaces at the ends."""
    if path == NO_FONT:
        return 1.2 * len(text)
    measure = text_to_path.get_text_width_height_descent
    if text == text.strip():
        return measure(text, font(path, 1), False)[0]
    return measure(f"|{text}|", font(path, 1), False)[0] - advance("||", path)


def font_faces(used: Iterable[tuple[str, Path]]) -> str:
    """CSS that holds the letters in use, for an SVG file."""
    from fontTools import subset
    from fontTools.ttLib import TTFont

    letters: dict[Path, set[str]] = {}
    for text, path in used:
        letters.setdefault(path, set()).update(text)
    rules = []
    for path in sorted(letters.keys() - {NO_FONT}, key=lambda path: path.name):
        options, file = subset.Options(hinting=False, legacy_kern=True), io.BytesIO()
        options.drop_tables += ["FFTM"]
        cutter = subset.Subsetter(options)
        cutter.populate(text="".join(sorted(letters[path])))
        with TTFont(path, fontNumber=0, recalcTimestamp=False) as face:
            if face["name"].getBestFamilyName() == "Liberation Sans":
                del face["GPOS"]  # It takes longer to read than a figure to draw, and the table 'kern' has its pairs.
            cutter.subset(face)
            face.save(file)
        described = font(path, 1)
        rules.append(
            f"@font-face{{font-family:'{described.get_family()[0]}';font-weight:{described.get_weight()};"
            f"src:url(data:font/ttf;base64,{base64.b64encode(file.getvalue()).decode()})}}"
        )
    return "".join(rules)
