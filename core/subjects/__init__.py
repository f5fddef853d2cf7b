"""Partial pooling: how subjects differ from the typical one, and their effects in a Gaussian fit."""
