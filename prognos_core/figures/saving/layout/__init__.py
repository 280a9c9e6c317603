"""Where everything of a figure goes on paper. Nothing here draws."""
