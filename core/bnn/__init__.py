"""Bayesian neural networks under controlled direct effect priors."""
