"""The bundled published scores: research versions for expression matrices, and not the commercial assays."""

from dataclasses import dataclass
from functools import cache

import pandas as pd

from prognos_core.data.paths import ASSETS

RESEARCH_VERSION = (
    "Published scores are research versions, computed from this matrix. They are not the commercial assays, and the "
    "assays' scales and cut-offs do not apply."
)


@dataclass(frozen=True)
class Published:
    """A score's record.

    Attributes:
        rule: A function in `stats.gene_scores`.
        words: That rule for a methods text, ending where the genes are named.
        standardised: Whether the rule takes z-scores. Otherwise it takes log ratios, or centred genes.
        least: The share of its genes that must be measured. Proliferation genes stand in for each other.
        patients: Whom it was derived from; empty if from no patients.
        fingerprints: The bundled signature that can recognise those patients, or (`untraced`) only some of them.
    """

    title: str
    disease: str
    file: str
    rule: str
    words: str
    citation: str
    patients: str
    terms: str = "genefu 2.39.1, Artistic-2.0"
    standardised: bool = False
    least: float = 0.5
    fingerprints: str = ""
    untraced: bool = False


PROLIFERATION = "meta_pcna"
PUBLISHED = {
    "ggi": Published(
        "Genomic grade index",
        "breast",
        "ggi",
        "weighted_mean",
        "the mean, with the genes of grade 1 counted negative, of",
        "Sotiriou C et al. (2006). Gene expression profiling in breast cancer: understanding the molecular basis of "
        "histologic grade to improve prognosis. JNCI 98(4): 262-272.",
        "64 ER-positive tumours from Oxford and Uppsala (GSE2990), by grade",
        least=1 / 3,
    ),
    "gene70": Published(
        "70-gene score",
        "breast",
        "mammaprint70",
        "unlike_good",
        "minus the Spearman correlation with the good-prognosis profile over",
        "van 't Veer LJ et al. (2002). Gene expression profiling predicts clinical outcome of breast cancer. "
        "Nature 415: 530-536.",
        "78 patients of van 't Veer 2002, about 60 of whom are also in NKI-295",
        fingerprints="vantveer_metastasis",
    ),
    "gene21": Published(
        "21-gene score",
        "breast",
        "oncotype_dx",
        "recurrence",
        "Paik's unscaled formula, with its floors, on 7.5 plus three times each of",
        "Paik S et al. (2004). A multigene assay to predict recurrence of tamoxifen-treated, node-negative breast "
        "cancer. New England Journal of Medicine 351(27): 2817-2826.",
        "447 patients of NSABP B-20 and two hospital series, measured by RT-PCR",
        standardised=True,
        least=0.75,
    ),
    "ror_s": Published(
        "PAM50 ROR-S",
        "breast",
        "pam50_centroids",
        "subtype_blend",
        "the unscaled, weighted sum of Spearman correlations with four subtypes' centroids over",
        "Parker JS et al. (2009). Supervised risk predictor of breast cancer based on intrinsic subtypes. "
        "Journal of Clinical Oncology 27(8): 1160-1167.",
        "189 tumours (GSE10886, partly from UNC) for the centroids, and the outcomes of 141 node-negative patients "
        "of NKI-295 for the four weights",
        fingerprints="vantveer_metastasis",
        untraced=True,
    ),
    "ovarian_tcga": Published(
        "Ovarian TCGA score",
        "ovarian",
        "ovarian_tcga2011",
        "welch_t",
        "Welch's t between the genes of poor and of good prognosis among",
        "The Cancer Genome Atlas Research Network (2011). Integrated genomic analyses of ovarian carcinoma. "
        "Nature 474: 609-615.",
        "215 patients of TCGA-OV",
        standardised=True,
    ),
    "ovarian_yoshihara": Published(
        "Ovarian 88-gene score",
        "ovarian",
        "ovarian_yoshihara2010",
        "weighted_mean",
        "the weighted mean of",
        "Yoshihara K et al. (2010). Gene expression profile for predicting survival in advanced-stage serous ovarian "
        "cancer across two independent datasets. PLoS ONE 5(3): e9615.",
        "110 Japanese patients (GSE17260)",
        standardised=True,
    ),
    "pancreas_birnbaum": Published(
        "Pancreatic 25-gene score",
        "pancreatic",
        "pancreas_birnbaum2017",
        "weighted_mean",
        "the weighted mean of",
        "Birnbaum DJ et al. (2017). A 25-gene classifier predicts overall survival in resectable pancreatic cancer. "
        "BMC Medicine 15: 170.",
        "39 long- and short-term survivors from public cohorts (ICGC and TCGA)",
        terms="PDATK, MIT",
        standardised=True,
    ),
    "pancreas_chen": Published(
        "Pancreatic 15-gene score",
        "pancreatic",
        "pancreas_chen2015",
        "weighted_mean",
        "the weighted mean of",
        "Chen DT et al. (2015). Prognostic fifteen-gene signature for early stage pancreatic ductal adenocarcinoma. "
        "PLoS ONE 10(8): e0133562.",
        "63 patients of the Moffitt Cancer Center (GSE57495)",
        terms="PDATK, MIT",
        standardised=True,
    ),
    PROLIFERATION: Published(
        "Proliferation (meta-PCNA)",
        "any",
        "meta_pcna",
        "median",
        "the median of",
        "Venet D, Dumont JE, Detours V (2011). Most random gene expression signatures are significantly associated "
        "with breast cancer outcome. PLoS Computational Biology 7(10): e1002240.",
        "",
        terms="SigCheck, Artistic-2.0",
        standardised=True,
        least=1 / 3,
    ),
}
SCORE_TITLES = {name: score.title for name, score in PUBLISHED.items()}


@cache
def score_table(file: str) -> pd.DataFrame:
    """By gene or subtype. As in genefu, a gene's first probe stands for it, and reference genes are not used."""
    table = pd.read_csv(ASSETS / "scores" / f"{file}.tsv", sep="\t", index_col=0).dropna()
    return table[~table.index.duplicated()]
