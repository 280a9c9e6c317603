"""One file per question: (cohort, settings) -> Result."""
