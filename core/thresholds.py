"""Every limit by which a check judges a result, each with its reason.

When a draw obeys a belief is part of what that belief means, and so stands in `beliefs/`.
"""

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

# Comparing two models by their log scores, in nats

LEAD: Annotated[float, "Below it, a difference's standard error is itself unreliable."] = 4.0
LEAD_ERRORS: Annotated[float, "Of two equal models, a given one leads by so much once in forty times."] = 2.0
LEAD_PER_ROW: Annotated[float, "Less is a miss of a seventh of the noise, or an optimiser's slack."] = 0.01
DECISIVE_LEAD: Annotated[float, "A true model loses by so much at most once in e¹² times."] = 12.0
LOO_DRAWS: Annotated[int, "Fewer leave too short a tail to fit Pareto's k to."] = 100
ROWS_FOR_A_RATE: Annotated[int, "With fewer, the standard error of an error rate can pass 0.09."] = 30

# Directions that conflict

OVERLAP: Annotated[float, "Of a region. Those drawn to meet often overlap by a hair."] = 0.04
ACROSS: Annotated[float, "A smaller cosine is a right angle, among directions 5° apart."] = 0.1
PARALLEL: Annotated[float, "With a larger cosine, two guides lie within 8° of one line."] = 0.99

# What the rows say to a belief

NEARLY_ALL: Annotated[float, "A smaller share of exceptions cannot be counted among the draws."] = 0.99
ODDS_LEFT: Annotated[float, "Of the stated odds. It takes a Bayes factor of 20 or more to leave less."] = 0.05
OBEYING: Annotated[float, "Where most draws hold, the posterior shows what obeying costs."] = 0.5
BREACH_LEFT: Annotated[float, "A fit that removes less of a breach pays under a tenth of its cost."] = 0.7
CHANGE_OVER_MISFIT: Annotated[float, "An overshoot is about as large as the misfit beside it."] = 2.0
ROWS_IN_A_REGION: Annotated[int, "Fewer cannot tell a slope from noise."] = 5
BEYOND_THE_ROWS: Annotated[float, "Of their span. Ranges are padded by about as much."] = 0.1
REGION_AMONG_ROWS: Annotated[float, "With less of a region there, the prior decides most of it."] = 0.5
VARIANCE_INFLATION: Annotated[float, "Past it, under 2% of an input's sd is its own."] = 2_500.0

# A fit's shape

PATTERN_ROWS: Annotated[int, "With fewer, a row's ten neighbours are over a quarter of the table."] = 40
PATTERN_ERRORS: Annotated[float, "Dozens of inputs and pairs are tried, and none may pass by chance."] = 5.0
PATTERN_OF_RESIDUALS: Annotated[float, "A smaller share of their variance hardly widens a band."] = 0.1
PATTERN_OF_OUTPUT: Annotated[float, "A smaller share of its sd cannot be seen on the plot."] = 0.015
LACK_OF_FIT_LEVEL: Annotated[float, "The F test runs after every edit, so it must seldom err."] = 0.001
PARTED_DEVIATIONS: Annotated[float, "Two right curves lie further apart at one place in eighty."] = 2.5
VISIBLE_GAP: Annotated[float, "In scaled units: two pixels of the plot."] = 0.01
BAND_RATIO: Annotated[float, "Laplace's approximation is itself too rough to tell less."] = 1.5
FAR_DEVIATIONS: Annotated[float, "A row within one sd of a slice still bears on it."] = 1.0
FAR_OVER_USUAL: Annotated[float, "Among many inputs all rows are far apart, and a slice may be too."] = 1.5

# When the network is tried in the smooth model's place

ALTERNATIVE_ROWS: Annotated[int, "With fewer, a hundred held-out rows seldom show a clear lead."] = 400
INTERACTION_ERRORS: Annotated[float, "A false alarm costs only time, once in some hundreds of tables."] = 3.0
INTERACTION_OF_RESIDUALS: Annotated[float, "A smaller share of their variance is worth no clear lead."] = 0.02

# Whether rows share subjects

SUBJECTS_LEAD: Annotated[float, "Nats. Independent rows lead by so much in about one table in forty."] = 1.75
VARYING_LEAD: Annotated[float, "A needless slope costs little, and a missing one narrows the band."] = 0.0

# A fit's noise

RIVAL_ROWS: Annotated[int, "Fewer say nothing about the shape of their scatter."] = 8
RIVAL_HANDICAP: Annotated[float, "Nats a row. A likelihood that gains less gives about the same bands."] = (
    0.02
)
SATURATED: Annotated[float, "A curve with more coefficients a row cannot vouch for plain counts."] = 0.5
TIED_PAIRS: Annotated[float, "Of all pairs of outputs. It takes a third of the rows at one value."] = 0.1
EXACT_NOISE: Annotated[float, "In scaled units. Less is within the smooth basis's own error."] = 0.002
EXACT_FORMULA_NOISE: Annotated[float, "The same beside a formula's shape, where digits run out."] = 1e-4
ABOUT_AS_GOOD: Annotated[float, "A simpler likelihood with this share of the best lead is preferred."] = 0.8

# A prior

ODDS_MISS: Annotated[float, "People state odds no more finely, and calibration gets within 0.03."] = 0.05
ODDS_ERRORS: Annotated[float, "Standard errors. A tail mixes more slowly than the ESS says."] = 3.5
FLAT: Annotated[float, "Of the free prior's squared slope. Draws that follow a guide keep far more."] = 0.05
RISING_SLOPE: Annotated[float, "In scaled units. A flatter curve breaks no direction, but has none."] = 0.01
NEAR_AN_END: Annotated[float, "Half of the draws within this share of a range is four times even."] = 0.12
TOUCHING: Annotated[float, "The 5% point over the median. A normal cut at its peak has 0.09."] = 0.15
MODE_AT_AN_END: Annotated[float, "Of the range. An optimiser only nears an end, and stops there."] = 0.001
TAIL_SCORE: Annotated[float, "A prior has one part in 370 beyond it."] = 3.0
FAR_BEYOND: Annotated[float, "A noise or a strength that is off by this factor shortens HMC's steps."] = 5.0
WELL_OUTSIDE: Annotated[float, "Half-widths from the output's middle: 2.5 of the prior's sd."] = 1.5
FAR_OUTSIDE: Annotated[float, "The same for a question's value: over 3 sd, which few draws reach."] = 2.0
MOVED_ANSWER: Annotated[float, "Of its 90% interval: about 0.8 sd, and far past the Monte Carlo error."] = (
    0.25
)
MOVED_PROBABILITY: Annotated[float, "Four standard errors of the difference between two runs' shares."] = 0.1

# A compact prior

NAMED_ODDS_MISS: Annotated[float, "The full prior's own odds are calibrated no more closely."] = 0.03
NAMED_INTERVAL_MISS: Annotated[float, "Of a parameter's 90% interval, whose ends are noisy."] = 0.2
NAMED_BAND_MISS: Annotated[float, "Of the widest 90% band: under half a standard deviation."] = 0.13
FIRM_SHARE: Annotated[float, "A firm belief holds in about 97% of the full prior's draws."] = 0.95

# A simulator's importance weights

SIMULATOR_ESS: Annotated[int, "The Monte Carlo error of a mean is then 7% of the posterior's sd."] = 200
USUAL_ESS: Annotated[int, "The Monte Carlo error of a mean is then under 3% of the posterior's sd."] = 1_500
AMPLE_ESS: Annotated[int, "Where samples are cheap, this makes a histogram smooth."] = 5_000
MOST_ESS: Annotated[int, "Of a stated budget, no more is spent than buys this."] = 20_000
PARETO_K: Annotated[float, "Above it, a weighted mean has no useful error (Vehtari and others 2024)."] = 0.7
PARETO_SAMPLES: Annotated[int, "Fewer leave too short a tail to fit, and fail by their ESS anyway."] = 100
TELLING_WEIGHT: Annotated[float, "Where no one weight has this share, a fitted tail does not matter."] = 0.01
TELLING_OVER_MEAN: Annotated[int, "Nor does it where none is so many times the mean weight."] = 10
WEIGHT_OUTSIDE: Annotated[float, "Few points go beyond a seed's region, so more there means mass missed."] = (
    0.1
)
CALLS_A_SAMPLE: Annotated[int, "At a higher price, a learned likelihood is ten times as frugal."] = 1_000
JUDGED_SEEDS: Annotated[int, "With fewer accepted, one seed can decide a share of the weight."] = 64
ESS_PER_SEED: Annotated[float, "With less for each accepted seed, more seeds hardly help."] = 0.08

# A simulator's noise and fit

NOISE_OVER_EPSILON_VARIANCE: Annotated[
    int, "Below this ratio, ε widens the posterior by a tenth or more."
] = 5
PREDICTIVE_REACH: Annotated[float, "Of 500 simulations' range; a value may lie just outside by chance."] = (
    1.25
)
PREDICTIVE_REACH_PER_LOG: Annotated[float, "Added for each e-fold of values, as more go further out."] = 0.05
NEARLY_CONSTANT: Annotated[float, "A value that so many simulations share gives no slope to fit by."] = 0.98
CALIBRATION_LEVEL: Annotated[float, "A right sampler fails calibration once in a hundred times."] = 0.01
