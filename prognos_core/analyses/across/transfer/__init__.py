"""Models that are judged in cohorts which they were not trained on."""
