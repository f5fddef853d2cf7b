"""The checks of a fit. Each gives `Finding`s, judged by `thresholds.py`, and knows of no other."""
