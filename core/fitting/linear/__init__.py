"""The quick way to sample a model that is linear in its coefficients. Its density is that of `LogDensity`."""
