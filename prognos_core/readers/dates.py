"""Follow-up from dates."""

import re

import pandas as pd

from prognos_core.data.errors import PrognosError
from prognos_core.readers.cells import MISSING_NUMBER
from prognos_core.readers.joining import Joined
from prognos_core.readers.vocabulary import EVENT, LAST_SEEN, START, TIME, Names

_CLOCK = re.compile(r"[ T]\d\d?:\d\d.*$")
_NUMERIC = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)")
_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?|(19|20)\d\d[01]\d[0-3]\d")
_SERIAL = re.compile(r"[2-5][0-9]{4}([.,]\d+)?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WORDED = re.compile(
    rf"(\d\d?(st|nd|rd|th)?[-/. ]*{_MONTH}[-/., ]*|{_MONTH} \d\d?(st|nd|rd|th)?,? )(\d{{4}}|\d\d)", re.I
)


def _day(cell: str) -> str:
    return _CLOCK.sub("", cell)


def _is_date(cell: str) -> bool:
    return any(pattern.fullmatch(_day(cell)) for pattern in (_NUMERIC, _YEAR_FIRST, _WORDED))


def holds_dates(cells: pd.Series) -> bool:
    present = [cell for cell in cells if cell.lower() not in MISSING_NUMBER][:50]
    # A spreadsheet's day numbers could be anything. They are dates by the column's name, or if too large for days.
    name = str(cells.name)
    serial = name in Names("date|dt") or (
        any(name in kind for kind in (START, LAST_SEEN, EVENT, TIME))
        and all(_SERIAL.fullmatch(cell) and cell >= "3" for cell in present)
    )
    return 2 * sum(_is_date(cell) or bool(serial and _SERIAL.fullmatch(cell)) for cell in present) > len(present)


def _day_first(joined: Joined, columns: list[str], order: str) -> bool:
    if order != "auto":
        return order == "day-first"
    cells = [cell for name in columns for cell in joined.origin[name].frame.get(name, joined.frame[name])]
    found = [match for cell in cells if (match := _NUMERIC.fullmatch(_day(cell)))]
    day_first, month_first = (any(int(match[at]) > 12 for match in found) for at in (1, 2))
    doubtful = [match[0] for match in found if int(match[1]) != int(match[2])]
    if doubtful and not day_first and not month_first:
        raise PrognosError(
            f"{joined.origin[columns[0]].name}: the date {doubtful[0]} could have the day or the month first. "
            "Pass --date-order day-first or --date-order month-first.",
            "date_order",
            ("day-first", "month-first"),
        )
    return day_first


def _parse(cell: str, day_first: bool) -> pd.Timestamp:
    day = _day(cell)
    if match := _NUMERIC.fullmatch(day):
        pattern = ("%d %m " if day_first else "%m %d ") + ("%Y" if len(match[3]) == 4 else "%y")
        return pd.to_datetime(" ".join(match.groups()), format=pattern, errors="coerce")
    if _SERIAL.fullmatch(day):
        return pd.Timestamp("1899-12-30") + pd.Timedelta(days=int(day[:5]))
    if _YEAR_FIRST.fullmatch(day):
        pattern = "%Y%m%d" if day.isdigit() else "%Y-%m-%d"
        return pd.to_datetime(re.sub("[/.]", "-", day), format=pattern, errors="coerce")
    return pd.to_datetime(day, format="mixed", dayfirst=True, errors="coerce") if _is_date(cell) else pd.NaT


def days_since(joined: Joined, start: str, ends: list[str], order: str) -> list[pd.Series]:
    """For each of the columns `ends`, the days from the date in `start`."""
    day_first = _day_first(joined, [start, *ends], order)
    days = []
    for name in (start, *ends):
        cells = joined.frame[name]
        dates = {cell: _parse(cell, day_first) for cell in set(cells) if cell.lower() not in MISSING_NUMBER}
        for sample, cell in cells.items():
            if dates.get(cell) is pd.NaT:
                raise PrognosError(
                    f"{joined.place(name, sample)}: '{cell}' is not a date with the "
                    f"{'day' if day_first else 'month'} first. Write it as 2024-01-31, or check --date-order."
                )
        days.append(cells.map({cell: date.toordinal() for cell, date in dates.items()}).astype(float))
    return [end - days[0] for end in days[1:]]
