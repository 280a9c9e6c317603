"""Small immutable values that every other layer shares."""
