"""Plotly figures, one file per kind. They draw and never fit."""
