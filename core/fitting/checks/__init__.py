"""Whether a finished posterior fits its rows, and what would fit them better."""
