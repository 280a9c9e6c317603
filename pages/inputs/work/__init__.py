"""Going back to work: earlier runs, saved workspaces and project files."""
