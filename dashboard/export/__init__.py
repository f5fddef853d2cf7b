"""Figures for papers and slides. Matplotlib draws them, so that neither server nor script needs a browser."""
