"""What the function is. Each model is a family of functions with a prior on its weights."""
