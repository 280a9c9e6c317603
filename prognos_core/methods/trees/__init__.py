"""Forests of Bayes-factor trees over metagenes and clinical variables (Pittman 2004)."""
