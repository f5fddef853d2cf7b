"""ROMC without gradients, one seed at a time, on any executor.

Workers import `guard`, `tasks` and the parts, none of which loads JAX.
"""
