"""Every limit by which a check judges a result, each with its reason."""

from typing import Annotated

# Convergence

RHAT: Annotated[float, "Rank-normalised R-hat must lie below it (Vehtari and others 2021)."] = 1.01
ESS: Annotated[int, "With fewer effective draws, R-hat and the ends of a 90% interval are too noisy."] = 400
USABLE_RHAT: Annotated[float, "The older standard, under which a picture no longer changes visibly."] = 1.05
USABLE_ESS: Annotated[int, "A mean is then known to a tenth of the posterior's sd."] = 100
USABLE_DIVERGENT: Annotated[float, "So small a share of the transitions can hide only a far tail."] = 0.01
HOPELESS_ESS: Annotated[int, "R-hat passes at about 1,000, so this leaves room for a slow start."] = 200
JUDGED_DRAWS: Annotated[int, "Fewer thinned draws fail by chance, even if they are independent."] = 800
JUDGED_LENGTH: Annotated[int, "So do shorter chains of them."] = 100

# A simulator's importance weights

SIMULATOR_ESS: Annotated[int, "The Monte Carlo error of a mean is then 7% of the posterior's sd."] = 200
PARETO_K: Annotated[float, "Above it, a weighted mean has no useful error (Vehtari and others 2024)."] = 0.7
TELLING_WEIGHT: Annotated[float, "Where no one weight has this share, a fitted tail does not matter."] = 0.01
WEIGHT_OUTSIDE: Annotated[float, "Few points go beyond a seed's region, so more there means mass missed."] = (
    0.1
)
WEIGHT_OUTSIDE_BOXES: Annotated[float, "Corners absorb a slight bend, so this already foretells a fault."] = (
    0.04
)
JUDGED_SEEDS: Annotated[int, "With fewer accepted, one seed can decide a share of the weight."] = 64
ESS_PER_SEED: Annotated[float, "With less for each accepted seed, more seeds hardly help."] = 0.08

# A simulator's noise and fit

NOISE_OVER_EPSILON_VARIANCE: Annotated[
    int, "Below this ratio, ε widens the posterior by a tenth or more."
] = 5
FUNNEL_RATIO: Annotated[int, "If the noise differs more across the posterior, its wide end is missed."] = 30
NOISELESS_RATIO: Annotated[float, "Past it the lesser noise is rounding, as for a clipped output."] = 1e9
PREDICTIVE_REACH: Annotated[float, "Of 500 simulations' range; a value may lie just outside by chance."] = (
    1.25
)
PREDICTIVE_REACH_PER_LOG: Annotated[float, "Added for each e-fold of values, as more go further out."] = 0.05
CALIBRATION_LEVEL: Annotated[float, "A right sampler fails calibration once in a hundred times."] = 0.01
