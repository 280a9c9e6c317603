"""Estimators, their preprocessing, and the list of models."""
