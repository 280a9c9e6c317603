"""The templates of HTML pages and of Word's tables. They escape every value."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from prognos_core.reports.blocks import printable, typeset
from prognos_core.reports.finished.table import glued
from prognos_core.reports.privacy import abridged

templates = Environment(
    loader=PackageLoader("prognos_core.reports"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
templates.filters.update(abridged=abridged, printable=printable, typeset=typeset, glued=glued)
