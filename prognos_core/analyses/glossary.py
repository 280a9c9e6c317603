"""What the terms in a verdict or a table's heading mean, for a reader who is no statistician."""

import re

GLOSSARY = {
    "Harrell's C": "Of two patients, how often the one with the higher predicted risk has the event first. "
    "0.5 is a coin toss and 1 is perfect.",
    "Uno's C": "Like Harrell's C, but weighted so that it does not depend on how long patients were followed.",
    "AUC": "How often a patient with the outcome gets a higher risk than one without. 0.5 is a coin toss and 1 is "
    "perfect.",
    "Brier score": "The mean squared error of the predicted risks. 0 is perfect; lower is better.",
    "subdistribution hazard ratio": "Above 1, more of the group come to have the event; below 1, fewer. It allows "
    "for the competing event.",
    "hazard ratio": "How many times as fast events happen in one group as in the other. 1 means no difference.",
    "odds ratio": "How many times as high the odds of the outcome are in one group as in the other. 1 means no "
    "difference.",
    "per SD": "Between two patients whose values are one standard deviation apart, a usual distance from the mean.",
    "log-rank": "A test of whether survival curves differ by more than chance.",
    "95% CI": "Confidence interval: the values that the data do not rule out.",
    "prediction interval": "Where the true value in one more cohort like these is expected to lie.",
    "I²": "The share of the spread among the cohorts' results that is more than chance. At 0% they agree.",
    "FDR": "False discovery rate: the share of the findings up to this one that are expected to be chance.",
    "held-out": "Patients who took no part in fitting the model or choosing its genes.",
    "calibration slope": "1 if predicted risks spread as widely as they should; below 1 if they are too extreme.",
    "observed / expected": "Events seen, over events predicted. Above 1, the model predicts too little risk.",
    "Kaplan-Meier": "An estimate of the share still free of the event that allows for unfinished follow-up.",
    "cumulative incidence": "The share who have had the event, given that a competing event can come first.",
    "competing event": "Something that rules the event out, such as death from another cause.",
    "Gray's test": "A test of whether curves of cumulative incidence differ by more than chance.",
    "median follow-up": "How long half of the patients were watched, or would have been without an event.",
    "sensitivity": "The share of patients with the outcome whom the model calls high risk.",
    "specificity": "The share of patients without the outcome whom the model calls low risk.",
    "standard deviation": "A usual distance from the mean, in these patients.",
    "hubs": "Genes with very many links, which a network favours whatever the outcome.",
    "metagene": "One score that sums up a cluster of genes that rise and fall together.",
}
_MEANINGS = {term.casefold(): meaning for term, meaning in GLOSSARY.items()}
TERM = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, GLOSSARY))})(?=s?(?!\w))", re.IGNORECASE | re.ASCII)


def meaning(term: str) -> str:
    return _MEANINGS[term.casefold()]


def explained(text: str) -> list[str]:
    """One sentence or two for each term that the text uses."""
    terms = {term.casefold(): term for term in TERM.findall(text)}.values()
    return [f"{term[0].upper()}{term[1:]}: {meaning(term)}" for term in terms]
