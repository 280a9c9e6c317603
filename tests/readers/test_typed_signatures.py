"""Signatures as people type and paste them."""

import pytest

from prognos_core.analyses.survival.factors import find_gene
from prognos_core.data.errors import PrognosError
from prognos_core.readers.cohort import load_expression
from prognos_core.readers.genes.signature import read_signature
from tests.readers.made_up import file

GENES = ["MKI67", "AURKA", "ESR1", "PGR"]
CLASSES = [
    ("high risk", "low risk"),
    ("Group_A", "Group_B"),
    ("Cluster1", "Cluster2"),
    ("Cluster 1", "Cluster 2"),
    ("Basal", "Luminal A"),
    ("poor prognosis signature", "good prognosis signature"),
    ("up", "down"),
    ("Basal", "Type 2"),
    ("high score", "low score"),
]


def pairs(text):
    return read_signature(file(text)).table[["gene", "class"]].to_numpy().tolist()


def expected(first, second):
    return [[gene, name] for gene, name in zip(GENES, (first, first, second, second), strict=True)]


@pytest.mark.slow
@pytest.mark.parametrize("classes", CLASSES, ids="/".join)
def test_a_class_keeps_its_whole_name_and_no_gene_is_lost(classes):
    right = expected(*classes)
    for header, line in [
        ("", "{0} {1}"),
        ("", "{0}   {1} "),
        ("", "{0}\t{1}"),
        ("", "{0}, {1}"),
        ("", "{0} - {1}"),
        ("", "{0}: {1}"),
        ("", "{0} ({1})"),
        ("", "• {0} {1}"),
        ("", "{1} {0}"),
        ("", "{1}\t{0}"),
        ("", "{0} {1} 1.5"),
        ("", "{0}\t{1}\t1.5"),
        ("gene class\n", "{0} {1}"),
        ("Gene Risk group\n", "{0} {1}"),
        ("gene class weight\n", "{0} {1} 0.5"),
    ]:
        text = header + "\n".join(line.format(*pair) for pair in right)
        assert pairs(text) == right, text
    for form in (
        "MKI67\t{0}\nAURKA {0}\nESR1 {1}\nPGR\t{1}",
        "{0}\t{1}\nMKI67\tESR1\nAURKA\tPGR",
        "{0}: MKI67 AURKA\n{1}: ESR1 PGR",
        "{0}\nMKI67\nAURKA\n\n{1}\nESR1\nPGR",
    ):
        assert pairs(form.format(*classes)) == right, form
    for mark in " \t":
        assert pairs(f"MKI67{mark}{classes[0]}\nESR1{mark}{classes[1]}") == right[::2]


@pytest.mark.parametrize("text", ["MKI67 high risk 2\nESR1 low risk 1", "MKI67 2,0 high risk\nESR1 1,0 low risk"])
def test_a_number_beside_the_class_is_a_weight(text):
    table = read_signature(file(text)).table
    assert table.to_numpy().tolist() == [["MKI67", "high risk", 2], ["ESR1", "low risk", 1]]


def test_a_missing_weight_or_class_is_refused():
    with pytest.raises(PrognosError, match=r"line 3.*weight of PGR"):
        read_signature(file("MKI67 high risk 1.5\nESR1 low risk -0.5\nPGR low risk"))
    with pytest.raises(PrognosError, match=r"line 3.*class of PGR"):
        read_signature(file("MKI67 high risk\nESR1 low risk\nPGR\nAURKA high risk"))


@pytest.mark.parametrize(
    "text",
    [
        "gene,class,weight\nMKI67,a,1\nAURKA,a,1\nESR1,b,1\nPGR,b,1\nTotal,,4\n",
        "class,gene\na,MKI67\na,AURKA\nb,ESR1\nb,PGR\nTotal,4\n",
        "MKI67 a\nAURKA a\nESR1 b\nPGR b\nTotal 4",
        "a,b\nMKI67,ESR1\nAURKA,PGR\nTotal,4",
        "a: MKI67, AURKA\nb: ESR1, PGR\nTotal: 4 genes",
    ],
)
def test_a_total_is_no_gene(text):
    assert pairs(text) == expected("a", "b")
    assert "left out" in " ".join(read_signature(file(text)).notes)


@pytest.mark.parametrize(
    "text", ["1. MKI67\n2. AURKA\n3. ESR1\n4. PGR", "Ki-67, AURKA, ER and PR", "mki67 aurka\nesr1 pgr"]
)
def test_lists_from_a_papers_text(text):
    assert pairs(text) == expected("signature", "signature")


@pytest.mark.parametrize("row", ["MKI67", "Ki67"])
def test_ki67_is_found_under_either_name(row):
    cohort = load_expression(file(f"gene,a,b,c\n{row},1.5,2,3\nESR1,3,2.5,1\nPGR,1,3,2\n"), "log")
    assert list(read_signature(file("Ki67 poor\nESR1 good")).on(cohort.genes).table["gene"]) == [row, "ESR1"]
    assert find_gene(cohort, "Ki67") == row


def test_a_gene_that_was_not_measured_is_called_so():
    cohort = load_expression(file("gene,a,b,c\nESR1,3,2.5,1\nPGR,1,3,2\n"), "log")
    with pytest.raises(PrognosError, match=r"MKI67.* is a gene, but .*not measured"):
        find_gene(cohort, "Ki-67")
    with pytest.raises(PrognosError, match="neither a gene"):
        find_gene(cohort, "Nonsense")
