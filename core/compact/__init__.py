"""Priors of few parameters that can be sampled forwards, fitted to stand in for the beliefs."""
