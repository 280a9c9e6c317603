"""Statistics as plain functions of arrays."""
