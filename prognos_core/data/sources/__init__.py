"""Where data come from: a file on disk or in memory, or a Python object."""
