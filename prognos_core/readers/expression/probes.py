"""Probe maps: a table of probe and gene, or a GEO platform table."""

import re

from prognos_core.data.errors import PrognosError, some
from prognos_core.data.sources.source import Source
from prognos_core.readers import vocabulary as names
from prognos_core.readers.expression.layout import gene_share
from prognos_core.readers.files.cells import NO_ID, name_key
from prognos_core.readers.files.containers import open_text
from prognos_core.readers.files.table import read_table
from prognos_core.readers.genes.symbols import translate


def _genes_of(cell: str, assignment: bool) -> str:
    """Affymetrix writes 'transcript // gene // ...', with '///' between transcripts."""
    if assignment:
        transcripts = [part.split("//") for part in cell.split("///")]
        return " /// ".join(dict.fromkeys(fields[1].strip() for fields in transcripts if len(fields) > 1))
    return "" if cell in NO_ID else cell


def read_probe_map(source: Source, probes: list[str], platforms: set[str]) -> dict[str, str]:
    """The gene id of each of `probes` that has exactly one."""
    table = read_table(open_text(source))
    wanted = set(probes)
    own = set(re.findall(r"GPL\d+", " ".join([table.name, *(row[0] for row in table.above if row[0][:1] == "^")])))
    if own and platforms and not own & platforms and gene_share(probes) <= 0.5:
        raise PrognosError(
            f"The probe map {table.name} is for {some(own)}, but the samples were measured on {some(platforms)}, "
            "where the same ids name other genes. Use that platform's table."
        )
    if wanted.intersection(table.header):
        table = table.headless([""] * len(table.header))
    header = table.header
    named = [at for at, name in enumerate(header) if name in names.GENE_ID]
    frame = table.read(sorted({*named, *range(min(len(header), 3))}), ragged=True)[0]
    probe = max(frame, key=lambda at: frame[at].isin(wanted).sum())
    found = frame[frame[probe].isin(wanted)]
    if found.empty:
        raise PrognosError(
            f"The probe map {table.name} has none of the expression file's ids: it lists {some(frame[0], 3)}, "
            f"and the file has {some(probes, 3)}. Use the table of the platform that was measured."
        )
    columns = [
        [_genes_of(cell, name_key(header[at]) == "gene_assignment") for cell in found[at]]
        for at in [at for at in named if at != probe] or [at for at in frame if at != probe]
    ]
    genes = max(columns, key=lambda column: translate(column[:: len(column) // 500 + 1]).share, default=[])
    if not any(genes) or (len(header) > 2 and not translate(genes).share):
        raise PrognosError(
            f"The probe map {table.name} has no column of gene symbols, Entrez or Ensembl ids; "
            f"its columns are {some(header, 12)}. Add one."
        )
    translation = translate(genes)
    mapping: dict[str, str] = {}
    for name, gene, known in zip(found[probe], translation.symbols, translation.known, strict=True):
        if gene:
            several = mapping.get(name, gene) != gene or ("///" in gene and not known)
            mapping[name] = "" if several else gene
    return mapping
