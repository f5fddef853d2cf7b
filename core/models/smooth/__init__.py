"""The smooth model's basis, the prior of its coefficients, and how the rows choose its terms."""
