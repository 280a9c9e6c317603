"""Splits, the one resampling loop, and its controls. Knows no particular method."""
