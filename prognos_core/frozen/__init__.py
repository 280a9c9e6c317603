"""A fitted model with all that it needs to leave its cohort: its card, its checks and its file."""
