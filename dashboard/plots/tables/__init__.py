"""Plots of a fit to a table."""
