"""Samplers and diagnostics, for any log density."""
