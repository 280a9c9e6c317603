"""Hazard ratios from each cohort, pooled."""
