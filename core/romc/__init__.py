"""Robust Optimisation Monte Carlo: posteriors for simulators that have no likelihood."""
