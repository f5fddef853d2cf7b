"""Judging a fit to a table: against baselines, input by input, belief by belief, and group by group."""
