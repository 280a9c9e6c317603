"""Which files of a download hold expression, and which hold clinical data."""

import re
from collections import defaultdict
from pathlib import PurePath

from prognos_core.data.cohort import Note
from prognos_core.data.errors import PrognosError, counted, some
from prognos_core.data.sources.source import Source, Upload, source_name
from prognos_core.readers import vocabulary as names
from prognos_core.readers.expression.layout import gene_share
from prognos_core.readers.expression.measures import choose
from prognos_core.readers.files.archives import contents, is_download
from prognos_core.readers.files.cells import is_number, name_key
from prognos_core.readers.files.containers import open_text
from prognos_core.readers.files.geo import describe_series
from prognos_core.readers.files.table import read_table
from prognos_core.readers.files.text import file_name, file_stem
from prognos_core.readers.settings import DataSettings

_TABLE = re.compile(
    r"\.([ct]sv|txt|tab|gct|cls|xlsx?|parquet|h5ad|z?sav|dta|sas7bdat|xpt|sf|results|counts?|htseq)(\.gz)?$", re.I
)
_OTHER = re.compile(
    r"(^|_)(^meta(?!_data)|^cases|readme|licen[sc]e|manifest|^annotations?|gene_annotations?|annot$|^gpl\d+|summary|"
    r"mirnas?|cna|methylation|mutations?|mutsig|gistic|^data_sv|fusions?|rppa|(phospho)?protein(?!_coding)|timeline|"
    r"gene_panel|resource|supp|sj_out|ambig_info|normal_samples)(_|$)"
)
_CLINICAL = names.Names(
    r"clin(ical)?|pheno(types?|data)?|sample_?(sheet|info|table|annotations?|data)|^samples$|patients|^patient$|"
    r"^donor$|survival|meta_?data|col_?data|outcomes?|series_matrix|cls$"
)
# Words for what a file holds. Files with the same words are parts of one matrix.
_HOLDS = re.compile(
    r"expr(ession)?|counts?|matrix|[tc]pm|[fr]pkm|uq|rsem|m?rna(seq)?|quant|abundance|reads|htseq|star|results|"
    r"genes?|isoforms?|transcripts?|exons?|junctions?|z?scores?|raw|normali[sz]ed|log2|gct|h5ad"
)
_TELLS_NOTHING = {"gene", "genes", "raw", "results", "score", "scores"}
_OUTCOME = (names.EVENT, names.ENDPOINT, names.CLASS, names.BASELINE)


def _may_be_read(path: str) -> bool:
    return bool(_TABLE.search(path)) and not _OTHER.search(name_key(PurePath(path).stem))


def _words(source: Source) -> list[str]:
    return [word for word in name_key(file_name(source)).split("_") if _HOLDS.fullmatch(word)]


def _named_role(source: Source) -> set[str]:
    roles = {"expression"} if set(_words(source)) - _TELLS_NOTHING else set()
    clinical = file_stem(source) in _CLINICAL
    return roles | {"clinical"} if clinical else roles


def _role_by_content(source: Source) -> str:
    try:
        table = read_table(open_text(source))
    except PrognosError:
        return "clinical" if "clinical" in _named_role(source) else "unreadable"
    if describe_series(table):
        return "expression" if table.head else "clinical"
    numbers = any(is_number(cell) for row in table.head[:10] for cell in row[1:])
    if numbers and max(gene_share(table.column(0)), gene_share(table.header[1:])) > 0.5:
        return "expression"
    if "clinical" in _named_role(source) or any(name in kind for name in table.header for kind in _OUTCOME):
        return "clinical"
    return "expression" if numbers else ""


def _by_role(files: list[Source]) -> dict[str, list[Source]]:
    """Names decide. Only a role that no name claims goes to files that merely look the part."""
    found: dict[str, list[Source]] = defaultdict(list)
    for file in files:
        roles = _named_role(file)
        found[_role_by_content(file) if len(roles) > 1 else next(iter(roles), "unnamed")].append(file)
    if lacking := {role for role in ("expression", "clinical") if not found[role]}:
        for file in found["unnamed"]:
            if (role := _role_by_content(file)) in lacking | {"unreadable"}:
                found[role].append(file)
    if "expression" in lacking:
        found["expression"] += found["unreadable"] if found["expression"] else []  # so that no sample goes missing
    return found


def _one_kind(files: list[Source], download: str, measure: str | None) -> tuple[str, list[Source]]:
    """Of several kinds of expression file: genes before transcripts, and values before their z-scores."""
    kinds: dict[str, list[Source]] = defaultdict(list)
    for file in files:
        whole_study = file_name(file).startswith("data_")  # cBioPortal's files each hold every sample
        kinds[file_name(file) if whole_study else " ".join(_words(file))].append(file)
    named = {file_name(same[0]) if len(same) == 1 else kind or "other": same for kind, same in kinds.items()}
    best = list(named)
    for pattern, wanted in (("z_?scores?", False), ("isoform|transcript|exon|junction", False), ("quant.genes", True)):
        best = [kind for kind in best if bool(re.search(pattern, kind, re.I)) == wanted] or best
    kind = choose(f"{download} holds several kinds of expression file", list(named), best, measure)
    return kind, named[kind]


def _in_folder(source: Source) -> bool:
    """A browser sends a folder as its files, each under its path."""
    return isinstance(source, Upload) and "/" in source.name


def _came_along(source: Source) -> bool:
    """Whether a file among expression files shows that they are a download's, given one by one."""
    aside = _OTHER.search(name_key(file_stem(source))) or "clinical" in _named_role(source)
    return bool(aside) and (is_download(source) or _role_by_content(source) != "expression")


def open_downloads(settings: DataSettings) -> tuple[DataSettings, list[Note]]:
    """The settings with each folder or archive replaced by the files to read.

    One that is given as expression brings its clinical files along.
    """
    chosen: dict[str, list[Source]] = {"expression": [], "clinical": []}
    seen: dict[Source, list[Source]] = {}
    for role, given in (("expression", settings.expression), ("clinical", settings.clinical)):
        loose = role == "expression" and len(given) > 1 and any(map(_came_along, given))
        packed = [source for source in given if loose or is_download(source) or (len(given) > 1 and _in_folder(source))]
        chosen[role] += [source for source in given if source not in packed]
        seen |= {source: contents(source, _may_be_read) for source in packed if source not in seen}
        if not packed:
            continue
        download = some(
            dict.fromkeys(PurePath(source_name(s)).parts[0] if _in_folder(s) else file_name(s) for s in packed), 2
        )
        files = [file for source in packed for file in seen[source]]
        tables = [file for file in files if _may_be_read(source_name(file))]
        found = _by_role(tables) if len(tables) != 1 or len(given) > 1 else {role: tables}
        if not found[role] and not chosen[role]:
            raise PrognosError(
                f"{download} holds no {role} table that Prognos knows; its files are "
                f"{some(map(file_name, files), 8) or 'none'}. Give the table itself as `{role}`."
            )
        if role == "expression" and found[role]:
            kind, parts = _one_kind(found[role], download, settings.measure)
            chosen[role] += parts
            if kind == settings.measure:
                settings = settings.replace(measure=None)  # it has done its work
        chosen["clinical"] += found.get("clinical", [])
    chosen["clinical"] = list(dict.fromkeys(chosen["clinical"]))
    notes = []
    if seen:
        read = {source_name(file) for files in chosen.values() for file in files}
        roles = [
            f"{role} data from {some(map(file_name, files), 1 if len(files) > 3 else 3)}"
            for role, files in chosen.items()
            if files
        ]
        notes.append(Note("Files", f"Read {counted(len(read), 'file')}: {'; '.join(roles)}."))
        if rest := [file_name(file) for files in seen.values() for file in files if source_name(file) not in read]:
            notes.append(Note("Files", f"These files were not read: {some(dict.fromkeys(rest), 12)}.", len(rest)))
    return settings.replace(**chosen), notes
