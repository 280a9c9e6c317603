from itertools import combinations, product
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import Delaunay
from scipy.spatial.distance import pdist

from prognos_core.analyses.network.neighbourhood import links_of
from prognos_core.figures.power_graph.figure import power_figure
from prognos_core.figures.power_graph.scene import HEIGHT, MOST_DISCS, WIDTH, counts_text, module_title, power_scene
from prognos_core.figures.power_graph.svg import power_svg
from prognos_core.readers.genes.network import read_network
from prognos_core.stats.networks.power_graph import decompose

NAMES = "abcdefghijklmn"
groups = st.sets(st.sampled_from(NAMES), min_size=1, max_size=7)
# Overlaid bicliques and cliques, since purely random links seldom make power nodes.
graphs = st.lists(st.tuples(groups, groups) | groups.map(lambda each: (each, each)), max_size=6).map(
    lambda blocks: sorted({tuple(sorted(link)) for block in blocks for link in product(*block) if link[0] != link[1]})
)


def expanded(graph):
    links = [link for edge in graph.edges for link in graph.covered(*edge)]
    return sorted((graph.genes[min(link)], graph.genes[max(link)]) for link in links)


def facts(graph, signature, known=()):
    genes = pd.Index([*signature, *(gene for gene in graph.genes if gene not in signature)])
    columns = {
        "signature": genes.isin(signature),
        "known": genes.isin(list(known)),
        "regulator": genes.isin(signature[:1]),
    }
    return pd.DataFrame({"gene": genes, "links": 1, "association": np.linspace(-0.5, 0.5, len(genes)), **columns})


def assert_tidy(graph, scene):
    """All in the frame, no gene on another, and each outline around its own genes and outlines only."""
    centres, radii = np.array([(d.x, d.y) for d in scene.discs]), np.array([d.radius for d in scene.discs])
    assert ((centres >= radii[:, None]) & (centres + radii[:, None] <= [WIDTH, HEIGHT])).all()
    assert (pdist(centres) >= (radii[:, None] + radii)[np.triu_indices(len(radii), 1)]).all()
    for outline in scene.outlines:
        area, (module,) = Delaunay(outline.points), outline.nodes
        assert ((area.find_simplex(centres) >= 0) == [module in disc.nodes for disc in scene.discs]).all()
        for other in (other for other in scene.outlines if other is not outline):
            assert ((area.find_simplex(other.points) >= 0) == (module in graph.lineage(other.nodes[0]))).all()


@pytest.mark.slow
@settings(max_examples=300)
@given(graphs, st.sets(st.sampled_from(NAMES)), st.randoms())
def test_expanding_gives_back_each_link_exactly_once(links, apart, random):
    graph = decompose(links, apart)
    assert expanded(graph) == links
    assert len(graph.edges) <= len(links)
    assert all(len(graph.children[module]) >= 2 for module in graph.modules)
    assert all(len({graph.genes[gene] in apart for gene in members}) == 1 for members in graph.members)
    again = decompose([link[::-1] for link in random.sample(links, len(links))] + links[:2], apart)
    assert (again.parent, again.edges) == (graph.parent, graph.edges)


@pytest.mark.parametrize(
    ("links", "kind"),
    [(product("a", "xyz"), "star"), (product("ab", "xyz"), "biclique"), (combinations("abcd", 2), "clique")],
)
def test_each_motif_is_one_edge(links, kind):
    graph = decompose(links)
    assert [graph.kind(*edge) for edge in graph.edges] == [kind]


def test_linked_signature_genes_with_targets_of_their_own_form_a_clique():
    graph = decompose([*combinations("ABCD", 2), *((hub, f"{hub}{n}") for hub in "ABCD" for n in "12")], "ABCD")
    assert sorted(graph.kind(*edge) for edge in graph.edges) == ["clique", "star", "star", "star", "star"]


@pytest.mark.slow
@settings(max_examples=20)
@given(graphs, groups)
def test_outlines_nest_and_never_overlap(links, signature):
    graph = decompose(links, signature)
    assert_tidy(graph, power_scene(graph, facts(graph, sorted(signature), "abc")))


def test_the_papers_seven_genes_in_trrust(external):
    seven = ["STAT3", "FOS", "JUN", "SP1", "CDX2", "CEBPA", "BRCA1"]
    links = links_of(read_network(external / "networks/tf_trrust.tsv"), seven).to_numpy().tolist()
    graph = decompose(links, seven)
    assert expanded(graph) == sorted({tuple(sorted(link)) for link in links})
    assert (len(graph.genes), graph.links) == (799, 1061)
    assert len(graph.edges) <= 106
    scene = power_scene(graph, facts(graph, seven))
    assert_tidy(graph, scene)
    assert len(scene.discs) == 799
    assert min(disc.font for disc in scene.discs if disc.signature) > 10


def test_a_huge_hub_is_folded_into_a_count_and_says_so():
    graph = decompose(product(["HUB"], (f"T{n}" for n in range(5000))), ["HUB"])
    genes = facts(graph, ["HUB"], ["T3000"])
    scene = power_scene(graph, genes, keep="T3100")
    shown = {disc.gene for disc in scene.discs} - {""}
    assert {"HUB", "T3000", "T3100", genes["gene"].iloc[-1]} <= shown
    assert len(shown) <= MOST_DISCS
    assert [disc.text for disc in scene.discs if not disc.gene] == [f"+{5001 - len(shown):,}"]
    assert f"{5001 - len(shown):,} weakly associated neighbours" in counts_text(graph, genes, "T3100")
    assert_tidy(graph, scene)


def test_both_views_place_genes_alike_and_show_what_is_known_of_them():
    graph = decompose([*product("AB", "uvw"), *product("B", "xyz")], "AB")
    genes = facts(graph, ["A", "B"], "x")
    power, plain = power_scene(graph, genes), power_scene(graph, genes, plain_view=True)
    assert [(d.x, d.y) for d in power.discs] == [(d.x, d.y) for d in plain.discs]
    assert (len(power.edges), len(plain.edges), plain.outlines) == (2, 9, [])
    assert [module_title(graph, m) for m in graph.modules] == ["3 genes linked to A, B", "6 genes linked to B"]
    disc = {disc.gene: disc for disc in power.discs}
    assert disc["x"].radius > disc["y"].radius
    assert [gene for gene in disc if disc[gene].square] == ["A"]
    (red, _, blue, _), (red_a, _, blue_a, _) = (map(float, disc[gene].fill[5:-1].split(",")) for gene in "zA")
    assert red > blue
    assert red_a < blue_a


def test_odd_names_stay_text():
    name = '<script>"&$a$'
    graph = decompose(product([name], ["x", "y\x01"]), [name])
    scene = power_scene(graph, facts(graph, [name]))
    svg = ElementTree.fromstring(power_svg(scene))
    assert name in [text.text for text in svg.iterfind(".//{*}text")]
    assert svg.find(".//{*}script") is None
    (signature,) = power_figure(scene).select_traces({"name": "Signature"})
    assert signature.text == ('&lt;script&gt;"&amp;&#36;a&#36;',)
