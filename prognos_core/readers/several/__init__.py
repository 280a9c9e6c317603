"""Several cohorts: one table split into them, and their columns mapped onto each other."""
