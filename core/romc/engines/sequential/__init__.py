"""Sequential Monte Carlo ABC, for simulators that give ROMC nothing to optimise or to bound."""
