"""ROMC without gradients, one seed at a time, on any executor.

Workers import `tasks`, `parts` and `objective`, none of which loads JAX.
"""
