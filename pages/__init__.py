"""The dashboard's pages: each asks for settings, runs an analysis and shows its result."""
