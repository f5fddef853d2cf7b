"""Every limit by which a check judges a result, each with its reason."""

from typing import Annotated

# Convergence

RHAT: Annotated[float, "Rank-normalised R-hat must lie below it (Vehtari and others 2021)."] = 1.01
ESS: Annotated[int, "With fewer effective draws, R-hat and the ends of a 90% interval are too noisy."] = 400
