"""Guides, regions and penalties, for any differentiable function."""
