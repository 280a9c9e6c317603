"""What a reader finds in a report."""

import io
import zipfile

import docx
from bs4 import BeautifulSoup


def word_xml(content):
    """Every part of the file that holds text."""
    file = zipfile.ZipFile(io.BytesIO(content))
    return "".join(file.read(name).decode() for name in file.namelist() if name.endswith((".xml", ".rels")))


def word_tables(content):
    tables = docx.Document(io.BytesIO(content)).tables
    return [[[cell.text for cell in row.cells] for row in table.rows] for table in tables]


def html_tables(page):
    tables = BeautifulSoup(page.partition("<body>")[2], "html.parser").select("table")
    return [
        [[c.text for c in row.select("th, td") for _ in range(int(c.get("colspan", 1)))] for row in table.select("tr")]
        for table in tables
    ]
