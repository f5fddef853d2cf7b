"""Figures of a simulator scene's run."""
