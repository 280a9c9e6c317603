"""Choosing several cohorts, and making them alike."""
