"""Curves, the genome-wide screen, and the factors that they share with Cox models."""
