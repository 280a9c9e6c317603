"""Gene networks, from the bundled library or files."""

import re
from dataclasses import replace
from itertools import islice, takewhile
from typing import Any

import pandas as pd

from prognos_core.data.errors import PrognosError, some
from prognos_core.data.network import Network, bundled_network
from prognos_core.data.sources.objects import as_source
from prognos_core.data.sources.source import Source
from prognos_core.readers.files.cells import NO_ID, is_number
from prognos_core.readers.files.containers import open_text
from prognos_core.readers.files.limits import check_limit
from prognos_core.readers.files.table import find_delimiter, is_comment, read_table, split_rows
from prognos_core.readers.files.text import Text, check_source, file_stem
from prognos_core.readers.genes.symbols import translate
from prognos_core.readers.vocabulary import GENE_ID, Names

NETWORKS = {
    "string": "STRING protein interactions",
    "pathwaycommons": "Pathway Commons regulators and targets",
    "trrust": "TRRUST curated regulators and targets",
}

_NODE = "(gene|node|protein|interactor|symbol|participant|preferred_name|official_symbol_interactor)"
_REGULATOR = "tf|regulator|transcription_factor"
# In order of preference: where a download has symbols, they are beside other ids.
_ENDS = [
    (Names(first, whole=True), Names(second, whole=True))
    for first, second in (
        ("source_genesymbol", "target_genesymbol"),
        (f"{_REGULATOR}|source|from|src", "target(_gene)?s?|to|dst|gene"),
        (f"{_NODE}_?[1a]", f"{_NODE}_?[2b]"),
    )
]
_REGULATORY = Names(rf"{_REGULATOR}|mor|is_stimulation|source_genesymbol", whole=True)
_MODES = {"activation", "repression", "unknown"}
_RELATION = re.compile(r"p[pdrc]|[a-z]+([- _][a-z]+)+|interacts|binds|activates|inhibits|regulates|represses")
_REGULATING = {"pd", "controls-expression-of", "regulates", "activates", "represses"}
_NODE_LIST = re.compile(r"PARTICIPANT\WPARTICIPANT_TYPE")

Links = tuple[list[str], list[str], bool | None]  # sources, targets, and directed if the format says


def _graphml(text: Text) -> Links:
    import networkx as nx

    parts, size = [], 0
    for line in text.lines():
        check_limit(text.name, "unpacked bytes in a workbook or GraphML file", size := size + len(line))
        parts.append(line)
    content = "".join(parts)
    try:
        if "<!ENTITY" in content:
            raise ValueError("it defines entities")
        graph = nx.parse_graphml(content.lstrip())
    except Exception as error:  # networkx lets the errors of its XML parser and its casts through
        raise PrognosError(f"{text.name} cannot be read as GraphML ({error}). Export it again.") from None
    # Cytoscape and igraph number the nodes and keep the gene in an attribute.
    keys = dict.fromkeys(key for _, data in graph.nodes(data=True) for key in data)
    namings = [
        {node: str(data.get(key, node)) for node, data in graph.nodes(data=True)}
        for key in keys
        if key in GENE_ID or str(key).lower() in ("name", "label", "shared name", "display name")
    ]
    name = max(namings, key=lambda naming: translate(naming.values()).share, default={})
    edges = list(graph.edges())
    return [name.get(a, a) for a, _ in edges], [name.get(b, b) for _, b in edges], graph.is_directed()


def _named_ends(header: list[str]) -> list[int] | None:
    named = ([next((at for at, name in enumerate(header) if name in end), None) for end in pair] for pair in _ENDS)
    return next(([a, b] for a, b in named if a is not None and b is not None), None)


def _partner_columns(name: str, rows: list[list[str]]) -> int | None:
    """Where a SIF line's partners end, if a score, a source or a reference follows them."""
    partners = [row[2] for row in rows if len(row) > 2]
    numbered, known = all(map(is_number, partners)), translate(partners).share
    for at in range(3, max(map(len, rows), default=0)):
        cells = [row[at] for row in rows if at < len(row) and row[at]]
        in_every_line = len(cells) == len(rows) > 1
        if numbered and in_every_line and all(map(str.isdigit, cells)) and len(set(map(len, rows))) == 1:
            raise PrognosError(
                f"{name}: the numbers in column {at + 1} could be further genes, or scores. Add a first line that "
                "names the columns, such as: source, interaction, target, score."
            )
        scores = all(map(is_number, cells)) and not (numbered and all(map(str.isdigit, cells)))
        if cells and (scores or (2 * len(cells) > len(rows) > 1 and translate(cells).share < known / 2)):
            return at
    return None


def _sif(text: Text, notes: list[str]) -> Links | None:
    """A gene, a kind of link, then any number of partners. Under a header, each line has one partner."""
    delimiter = find_delimiter(text)
    first = [cells for _, cells in islice(split_rows(text, delimiter), 50) if not is_comment(cells) and any(cells[1:])]
    by_content = first and all(len(cells) > 2 and _RELATION.fullmatch(cells[1]) for cells in first[len(first) > 1 :])
    if not by_content and not re.search(r"\.sif(\.gz)?$", text.name, re.I):
        return None
    if first and (_named_ends(first[0]) or _is_title(first[0][:3:2], [row[0] for row in first[1:]])):
        return None
    if end := _partner_columns(text.name, first):
        notes.append(f"The columns from number {end + 1} on hold no genes, and were not used.")
    sources: list[str] = []
    targets, kinds = [], set()
    for line, cells in split_rows(text, delimiter):
        if is_comment(cells) or not any(cells[1:]):
            continue
        if not (partners := [cell for cell in cells[2:end] if cell]):
            raise PrognosError(f"{text.name}, line {line}: a SIF line needs a gene, a kind of link and a partner.")
        kinds.add(cells[1])
        sources += [cells[0]] * len(partners)
        targets += partners
        check_limit(text.name, "rows", len(sources))
    return sources, targets, kinds <= _REGULATING


def _is_title(cells: list[str], below: list[str]) -> bool:
    """One letter, or a word in lower case, may be an alias by chance."""
    words = [cell for cell in cells if len(cell) > 1 and not cell.islower()]
    return not translate(words).share and translate(below).share > 0.8


def _edge_list(text: Text, notes: list[str]) -> Links:
    # Pathway Commons lists its nodes under the links.
    lines = text.lines
    table = read_table(replace(text, lines=lambda: takewhile(lambda line: not _NODE_LIST.match(line), lines())))
    header = table.header
    ends = _named_ends(header)
    directed = True if any(name in _REGULATORY for name in header) else None
    if ends is None:
        if len(header) < 2:
            raise PrognosError(f"{text.name} has one column. A network needs two genes on each line.")
        ends = [0, 1] if header[0] else [1, 2 % len(header)]
        if ends[1] + 1 < len(header) and table.holds_words(ends[0]):
            shares = [table.holds_words(at) and translate(table.column(at)).share for at in range(ends[1], len(header))]
            ends[1] += next((skipped for skipped, share in enumerate(shares) if share > 0.5), 0)
        scored = any(name.isalpha() and not table.holds_words(at) for at, name in enumerate(header))
        unlike_genes = not translate(header[at] for at in ends).share
        titled = (scored and unlike_genes) or _is_title([header[at] for at in ends], table.column(ends[0]))
        table = table if (titled and table.head) or not header[0] else table.headless([""] * len(header))
        if len(header) > 2 and {cell.lower() for cell in table.column(2)} <= _MODES:
            directed = True  # TRRUST
        if any(re.fullmatch(r"-?\d+[.,]\d*[1-9]", cell) for at in ends for cell in table.column(at)):
            raise PrognosError(f"{text.name} has numbers where genes belong. A network needs two genes on each line.")
    if any(table.head and set(table.column(at)) <= {"pp", "pd", "interacts-with", *_REGULATING} for at in ends):
        raise PrognosError(f"{text.name} has kinds of link where genes belong. A network needs two genes on each line.")
    between = ends[0] + 1
    typed = ends[1] == between + 1 and all(map(_RELATION.fullmatch, filter(None, table.column(between))))
    cells = table.read([*ends, between] if typed else ends, ragged=True)[0]
    if typed and directed is None:
        directed = set(cells[between]) - {""} <= _REGULATING and any(cells[between])
    elif header[ends[0]] in _ENDS[2][0]:
        directed = bool(directed)
    unused = [name or f"number {at + 1}" for at, name in enumerate(table.header) if at not in cells and (at or name)]
    if unused:
        notes.append(f"Columns of the network that were not used: {some(unused)}. Every link counts alike.")
    return cells[ends[0]].tolist(), cells[ends[1]].tolist(), directed


def _looks_directed(name: str, links: pd.DataFrame) -> bool:
    """A few regulators have many targets. Interactions are listed both ways, or in alphabetical order."""
    if re.search(r"(^|[\W_])tfs?($|[\W_])|trrust|collectri|dorothea|regul", name, re.I):
        return True
    in_order = (links["source"] <= links["target"]).mean()
    return len(links) >= 100 and in_order < 0.9 and links["source"].nunique() < links["target"].nunique() / 2


def _read(source: Source) -> Network:
    text = open_text(source, about="edge|network|link|interaction")
    is_xml = next((line.lstrip() for line in text.lines() if line.strip()), "").startswith(("<?xml", "<graphml"))
    notes: list[str] = []
    sources, targets, directed = _graphml(text) if is_xml else _sif(text, notes) or _edge_list(text, notes)
    if any(re.match(r"\d+\.ENS[A-Z]*P\d", name) for name in sources[:10]):
        raise PrognosError(
            f"{text.name} names proteins ({sources[0]}), not genes. Export the network from STRING's site "
            "as TSV, which has symbols, or replace the ids from STRING's protein.info file."
        )
    links = pd.DataFrame({"source": sources, "target": targets}, dtype=object)
    ids = [name for name in pd.unique(links.to_numpy().ravel()) if name not in NO_ID]
    complete = links[links.isin(ids).all(axis=1)]
    if directed is None:
        directed = _looks_directed(text.name, complete)
    found = translate(ids)
    symbols = dict(zip(ids, found.symbols, strict=True))
    notes += [note for note, _ in found.notes()]
    if len(complete) < len(links):
        notes.append(f"Lines that lack a gene were left out: {len(links) - len(complete):,}.")
    ends = [complete[end].map(symbols).to_numpy(object) for end in complete]
    network = Network.from_pairs(file_stem(source), ends[0], ends[1], directed)
    if not len(network.edges):
        raise PrognosError(f"{text.name} has no link between two different genes ({some(ids) or 'no genes'}).")
    if dropped := len(complete) - len(network.edges):
        notes.append(f"Loops and repeated links were left out: {dropped:,}.")
    notes.append(
        "The first gene of a link is taken to regulate the second." if directed else "Links have no direction."
    )
    return replace(network, notes=tuple(notes))


def read_network(source: Any) -> Network:
    """A bundled network by name; an edge list, SIF or GraphML file; or a networkx graph or DataFrame of links."""
    if isinstance(source, str) and source in NETWORKS:
        return bundled_network(source)
    check_source(source, NETWORKS)
    return _read(as_source(source, "network"))
