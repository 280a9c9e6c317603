"""The data of netrank.R, and what R made of them."""

import json
from pathlib import Path

import numpy as np

R = json.loads(Path(__file__).with_name("netrank.json").read_text())


def made(patients, genes):
    i, j = np.ogrid[1 : patients + 1, 1 : genes + 1]
    return np.sin(i * j + j**2 + i**2) * (1.2 + np.cos(j))


LABEL = np.sin(3 * np.arange(1, 31)) + made(30, 1)[:, 0] > 0.4
