"""What the function is. `kinds/` has one file for each model, and `kind.py` says what such a file holds."""
