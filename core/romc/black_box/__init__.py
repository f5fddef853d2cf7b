"""Simulators that can only be called, and the user's own parts of ROMC, on any executor.

Workers import `tasks`, `parts` and `objective`, none of which loads JAX.
"""
