"""Results as plots.

A function named `…_plot` gives a `description.Plot`, which knows no plotting library. `renderers` draws it.
"""
