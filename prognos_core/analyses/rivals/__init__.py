"""Fixed scores, published or the user's own, and how they compare."""
