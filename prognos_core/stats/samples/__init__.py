"""Samples beside one another: which are alike, and which come from one patient."""
