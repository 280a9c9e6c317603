"""What the training samples were like, and whether a new one resembles them."""
