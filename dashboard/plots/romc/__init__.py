"""Plots of a simulator scene's run."""
