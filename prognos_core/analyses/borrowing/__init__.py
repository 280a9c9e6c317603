"""Models of one cohort that also learn from other cohorts."""
