"""Gene networks."""

from functools import cache

import pandas as pd

from prognos_core.data.network import Network
from prognos_core.data.paths import ASSETS
from prognos_core.data.source import Source

NETWORKS = {
    "string": "STRING protein interactions",
    "pathwaycommons": "Pathway Commons regulators and targets",
}
_FILES = {"string": "ppi_string.tsv.gz", "pathwaycommons": "tf_pathwaycommons.tsv.gz"}


@cache
def _bundled(name: str) -> Network:
    table = pd.read_csv(ASSETS / "networks" / _FILES[name], sep="\t", keep_default_na=False)
    return Network.from_pairs(name, table["source"], table["target"], name != "string")


def read_network(source: Source) -> Network:
    if source in NETWORKS:
        return _bundled(source)
    table = pd.read_csv(source, sep="\t", keep_default_na=False)
    return Network.from_pairs(str(source), table["source"], table["target"], "tf_" in str(source))
