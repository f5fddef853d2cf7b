"""Figures of a fit to a table."""
