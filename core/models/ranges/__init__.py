"""Ranges for the parameters that have no prior, found by fitting the formula. No name plays a part."""

from .search import guessed_ranges

__all__ = ["guessed_ranges"]
