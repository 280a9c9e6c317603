"""NetRank against plain correlation and a rewired network on the six cohorts.

The setting is the paper's: 28 training patients and 7 genes, here with a damping of 0.3.
"""

import pandas as pd

from benchmarks.outside_data import EXTERNAL
from benchmarks.timing import markdown, six_cohorts
from prognos_core.data.cohort import Cohort
from prognos_core.data.network import Network
from prognos_core.methods.netrank.contest import Contest, with_rivals
from prognos_core.methods.netrank.model import NetRank
from prognos_core.readers.genes.network import read_network
from prognos_core.stats.networks.propagation import rewired
from prognos_core.validation.loop import validate
from prognos_core.validation.scoring import Scores
from prognos_core.validation.splits import Plan

RIVALS = {"cox": "Cox score", "pearson": "Pearson", "rewired": "rewired"}


def contest(cohort: Cohort, network: Network) -> dict[str, str]:
    """Balanced accuracy in points, and NetRank's paired leads."""
    model = NetRank(network=network, start="cox", calibrate=False)
    plan = Plan("monte-carlo", splits=100, train_size=28)
    hook = Contest(tuple(RIVALS), rewired(network, 0))
    held_out = validate({"netrank": model}, cohort.expression, cohort.target(), plan, inspect=hook)
    scores = Scores(with_rivals(held_out, hook.rivals))
    row = {"NetRank": f"{100 * scores.metric('balanced_accuracy').loc['netrank', 'estimate']:.1f}"}
    for rival, title in RIVALS.items():
        lead = 100 * scores.difference(rival, "balanced_accuracy").loc["netrank"]
        row[f"Lead over {title}"] = "{:+.1f} ({:+.0f} to {:+.0f})".format(*lead)
    return row


if __name__ == "__main__":
    cohorts = six_cohorts()
    networks = {"TRRUST": read_network(EXTERNAL / "networks/tf_trrust.tsv"), "STRING": read_network("string")}
    for title, network in networks.items():
        table = pd.DataFrame([{title: name} | contest(cohort, network) for name, cohort in cohorts.items()])
        means = table.iloc[:, 1:].map(lambda cell: float(cell.split()[0])).mean()
        table.loc[len(table)] = ["Mean", f"{means.iloc[0]:.1f}", *(f"{lead:+z.1f}" for lead in means.iloc[1:])]
        print(markdown(table), end="\n\n", flush=True)
