"""Prognos: from gene expression and clinical data to an honestly validated prognosis."""
