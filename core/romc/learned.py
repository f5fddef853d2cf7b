"""A learned likelihood, for several independent rows, and for many parameters on a small budget.

    posterior(θ) ∝ prior(θ) · Π_rows q(row | θ)

One seed can hardly match several rows, and to match each apart takes thousands of calls at every θ. Here
every simulation serves all θ near its own, as in the method of sequential neural likelihood. Rounds of
simulations close in on a widened posterior, and the posterior itself then takes no calls.
"""

from dataclasses import dataclass, replace

import numpy as np

from .. import thresholds
from ..arrays import Floats, Mask
from ..steps import Steps
from .calls import Simulations
from .density_network import DensityNetwork
from .distance import Distance, norms, quantiles
from .importance import Records, Weighted, effective_sample_size, tempered
from .loop import Work, wanted_ess
from .mixture import GaussianMixture
from .problem import Problem
from .regions import Boxes
from .result import SimulatorResult
from .seeds import Seeds
from .state import Group

_ROUNDS = 8  # at most, before the last
_ROUND_SHARE = 0.08
_SETTLED = 0.25  # standard deviations. Once a round moves the design by less, the next is the last
_MOST_RUNS = 1_000_000
_MOST_NUMBERS = 10_000_000  # in their outputs
_EPOCHS = 30
_LEAST_STEPS = 500
_ROUND_STEPS = 1_000
_MOST_STEPS = 8_000
_POINTS = 4_096
_EXPLORING_ROUNDS = 20
_MOST_POINTS = 400_000
_BLUR = 0.03  # of the noise
_FEW_VALUES = 8
_MOST_USES = 8
_WHOLE_NUMBER_BLUR = 0.3
_OWN_DISTANCE_SHARE = 0.1
_SHOWN_ESS = 150
_SHOWN_CALLS = 2_048
_MOST_ESS = 1_500  # the members share some of their error, which their gap cannot show


@dataclass(frozen=True)
class _Runs(Records):
    """Simulations of single rows."""

    points: Floats  # (runs, parameters)
    rows: Floats  # (runs,): the observed row whose inputs each had
    outputs: Floats  # (runs, outputs)


@dataclass(frozen=True)
class _Likelihood:
    """A network, and the part of the prior in which it has seen enough to be believed."""

    problem: Problem
    network: DensityNetwork
    conditions: Floats  # (rows or 1, …): what tells the observed rows apart, beside the parameters
    targets: Floats  # (rows, outputs)
    counts: Floats  # (rows,): how often each was observed
    bounds: Floats  # (2, parameters)

    def by_member(self, points: Floats) -> Floats:
        """Its log, (2, points)."""
        shape = (len(points), len(self.conditions))
        parts = self.problem.prior.rounded(points)[:, None], self.conditions[None]
        x = np.concatenate([np.broadcast_to(part, (*shape, part.shape[2])) for part in parts], axis=2)
        return self.network.log_likelihood(x, self.targets, self.counts)

    def weighed(
        self, proposal: GaussianMixture | None, rng: np.random.Generator
    ) -> tuple[Floats, Floats, Floats]:
        """Points, the log of the prior over their proposal, and the likelihood `by_member`."""
        prior = self.problem.prior
        points = _drawn(self.problem, proposal, _POINTS, rng)
        points = points[_within(self.bounds, points)]
        log_prior = prior.log_unrestricted(points)
        log_ratio = log_prior - (proposal.log_density(points) if proposal else log_prior)
        return points, log_ratio, self.by_member(points)

    def explored(
        self, proposal: GaussianMixture | None, power: float, rng: np.random.Generator
    ) -> Steps[tuple[GaussianMixture | None, Floats]]:
        """A proposal for prior · likelihood^power by population Monte Carlo, and draws from that."""
        settled = 0
        cloud = self.bounds
        for _ in range(_EXPLORING_ROUNDS):
            points, log_ratio, by_member = self.weighed(proposal, rng)
            weights, beta = tempered(log_ratio + power * by_member.mean(axis=0), 0.1)
            if not weights.any():
                break
            proposal = GaussianMixture(self.problem.prior, points, weights, rng)
            cloud = Weighted.of(points, weights).resample(_POINTS, rng)
            settled += beta == 1
            if settled == 2:
                break
            yield
        return proposal, cloud


def learned(simulations: Simulations, run: SimulatorResult) -> Work:
    """The run by a learned likelihood. Each round shows its posterior so far."""
    problem = run.problem
    rows = len(problem.observed)
    rng = problem.rng("adapt")
    total = simulations.affordable(min(_wanted_runs(problem), _MOST_NUMBERS // problem.observed.shape[1]), 1)
    start = simulations.count
    # Within the posterior of many rows, one row's density hardly changes, and its slope could not be learned.
    power = 0.5 / rows**0.6
    least = 4 * (2 + problem.prior.size + problem.observed.shape[1])  # runs that a line can be fitted to
    round_size = max(_ROUND_SHARE * total, 3 * least)
    design = None
    cloud = problem.prior.draw(rng, _POINTS)
    bounds = np.outer([-1.0, 1.0], np.ones(problem.prior.size))
    runs = _Runs(cloud[:0], np.arange(0), problem.observed[:0])
    is_last = False
    for number in range(_ROUNDS + 1):
        distance = yield from run.distance.measured(simulations, cloud, rng)
        shown = yield from _shown_seeds(simulations, distance, cloud, rng)
        left = min(total - (simulations.count - start), simulations.left)
        is_last = is_last or number == _ROUNDS or left < 4 * round_size
        points = _drawn(problem, design, int(max(left if is_last else round_size, 1)), rng)
        runs = _Runs.join([runs, (yield from _simulated(simulations, points, rng))])
        known = runs[_within(bounds, runs.points)]
        run = replace(run, distance=distance, batches=(shown,))
        if np.isfinite(known.outputs).all(axis=1).sum() < least:
            if is_last:
                break
            continue
        steps = min(max(_EPOCHS * len(known) // 512, _LEAST_STEPS), _MOST_STEPS if is_last else _ROUND_STEPS)
        epsilon, likelihood = yield from _fitted(distance, known, bounds, steps, rng)
        design, widened = yield from likelihood.explored(design, power, rng)
        proposal, _ = yield from likelihood.explored(design, 1, rng)
        # However they agree, so many runs leave an error that grows with the rows and the unknowns.
        run = replace(run, epsilon=epsilon, most_ess=min(len(known) / (rows * (2 + least / 24)), _MOST_ESS))
        wanted = min(2 * wanted_ess(run, is_cheap=not problem.beliefs.imposed), thresholds.MOST_ESS)
        spent = simulations.count
        run = _sampled(simulations, run, likelihood, proposal, wanted if is_last else _SHOWN_ESS, rng)
        start += simulations.count - spent
        if is_last:
            break
        share_done = (simulations.count - start) / total
        yield replace(run, doing=f"learning the likelihood, round {number + 2}", share_done=share_done)
        moved = np.abs([widened.mean(axis=0) - cloud.mean(axis=0), widened.std(axis=0) - cloud.std(axis=0)])
        is_last = number > 0 and np.all(moved < _SETTLED * cloud.std(axis=0)).item()
        cloud = widened
        bounds = np.quantile(cloud, [0, 1], axis=0) + np.outer([-0.3, 0.3], np.ptp(cloud, axis=0))
    return replace(run, stop_reason="budget" if problem.scene.inference.max_calls else "enough", doing=None)


def _within(bounds: Floats, points: Floats) -> Mask:
    return np.asarray(np.all((points >= bounds[0]) & (points <= bounds[1]), axis=1))


def _wanted_runs(problem: Problem) -> int:
    """The error of a learned likelihood grows with the rows that it is multiplied over."""
    rows = len(problem.observed)
    if problem.scene.inference.max_calls and not problem.beliefs.imposed:
        return _MOST_RUNS
    each, least, most = (50_000, 100_000, 400_000) if problem.drawable else (5_000, 40_000, 300_000)
    wanted = min(max(rows * each, least), most)
    wanted = wanted if problem.enough_ess > thresholds.USUAL_ESS else wanted // 8
    return min(wanted, (problem.scene.inference.max_calls or 2 * wanted) // 2)


def _drawn(
    problem: Problem, proposal: GaussianMixture | None, count: int, rng: np.random.Generator
) -> Floats:
    """Up to `count` points in the prior's region."""
    for drawn in (2 * count, 16 * count):
        points = proposal.draw(rng, drawn) if proposal else problem.prior.draw(rng, drawn)
        points = points[problem.prior.allows(points)]
        if len(points) >= count:
            break
    return np.asarray(points[:count])


def _simulated(simulations: Simulations, points: Floats, rng: np.random.Generator) -> Steps[_Runs]:
    problem = simulations.problem
    rows = rng.integers(len(problem.observed), size=len(points))
    outputs = yield from simulations.outputs(
        problem.draw_noise(rng, len(points), 1), points, problem.inputs[rows, None]
    )
    return _Runs(points, rows, outputs)


def _shown_seeds(
    simulations: Simulations, distance: Distance, cloud: Floats, rng: np.random.Generator
) -> Steps[Seeds]:
    """A few simulations of the whole observation, for the figures."""
    problem = simulations.problem
    rows = len(problem.observed)
    points = cloud[: max(simulations.affordable(min(_SHOWN_CALLS // rows, 64), 0.002, rows), 1)]
    noise = problem.draw_noise(rng, len(points))
    reached = distance((yield from simulations.outputs(noise, points)))
    return Seeds(noise, np.zeros(len(points)), points[:, None, None], reached[:, None])


def _fitted(
    distance: Distance, runs: _Runs, bounds: Floats, steps: int, rng: np.random.Generator
) -> Steps[tuple[float, _Likelihood]]:
    """The likelihood, and the ε that it amounts to."""
    problem = distance.problem
    stated = problem.scene.inference.epsilon
    stated = stated if isinstance(stated, float) else None
    points = problem.prior.rounded(runs.points)
    table, counts = np.unique(np.hstack([problem.inputs, problem.observed]), axis=0, return_counts=True)
    inputs, observed = np.split(table, [problem.inputs.shape[1]], axis=1)
    y = np.where(np.isfinite(runs.outputs), runs.outputs, np.nan)[:, distance.informative]
    if not problem.own_distance and len(np.unique(np.nan_to_num(y[-_POINTS:]), axis=0)) > _FEW_VALUES:
        epsilon, blur = _blur(distance, y, stated)
        x = np.hstack([points, problem.inputs[runs.rows]])
        y = y + blur[runs.rows] * rng.standard_normal(y.shape)
        network = yield from DensityNetwork.trained(x[:, None], y[:, None], steps, rng)
        conditions = inputs if inputs.size else inputs[:1]
        return epsilon, _Likelihood(
            problem, network, conditions, observed[:, distance.informative], counts, bounds
        )
    # With few values, or the user's distance, it is the chance of a match. A run serves any row like its own.
    tried = np.hstack([problem.inputs, problem.observed])[runs.rows, None]
    if not inputs.size:
        tried = table[(np.arange(len(y))[:, None] + np.arange(min(len(table), _MOST_USES))) % len(table)]
    targets = tried[..., inputs.shape[1] :]
    if problem.own_distance:
        gaps = np.hstack([distance.by_row(runs.outputs, each) for each in targets.swapaxes(0, 1)])
        epsilon = stated or float(quantiles(gaps.ravel(), _OWN_DISTANCE_SHARE))
    else:
        gaps = norms(
            (y[:, None] - targets[..., distance.informative]) / distance.scales[0, distance.informative]
        )
        epsilon = distance.floor
    x = np.concatenate([np.repeat(points[:, None], tried.shape[1], axis=1), tried], axis=2)
    matches = np.where(gaps <= max(epsilon * (gaps <= epsilon).any(), gaps.min()), 0, np.nan)
    network = yield from DensityNetwork.trained(x, matches[..., None], steps, rng)
    return epsilon, _Likelihood(problem, network, table, np.zeros((len(table), 1)), counts, bounds)


def _blur(distance: Distance, y: Floats, stated: float | None) -> tuple[float, Floats]:
    """An ε, and normal noise (rows, outputs) that blurs as much, so that no density is infinite."""
    scales = distance.scales[:, distance.informative]
    share = 1 / np.sqrt(y.shape[1] + 2)
    least = np.where(distance.least_noise > 0, 3 * distance.least_noise, np.inf)
    blur = _BLUR * np.minimum(distance.units, least)[:, distance.informative]
    if stated and not (distance.problem.scene.inference.adjust and distance.noise_sd):
        blur = stated * share * scales
    is_whole = np.all((y == np.round(y)) | np.isnan(y), axis=0)
    return stated or float(np.median(blur / scales) / share), np.maximum(blur, _WHOLE_NUMBER_BLUR * is_whole)


def _sampled(
    simulations: Simulations,
    run: SimulatorResult,
    likelihood: _Likelihood,
    proposal: GaussianMixture | None,
    ess: float,
    rng: np.random.Generator,
) -> SimulatorResult:
    """The run with an importance sample of about that ESS, and with the error that the members' gap shows."""
    parts = []
    while True:
        parts.append(likelihood.weighed(proposal, rng))
        points, log_ratio = (np.concatenate([part[index] for part in parts]) for index in (0, 1))
        by_member = np.hstack([part[2] for part in parts])
        weights = _relative(log_ratio + by_member.mean(axis=0))
        if effective_sample_size(weights) >= ess or len(parts) * _POINTS >= _MOST_POINTS:
            break
    if not weights.any():
        return replace(run, groups=())
    centred = points - np.average(points, 0, weights)
    standard = centred / np.sqrt(np.average(centred**2, 0, weights) + 1e-300)
    measures = np.hstack([standard, standard**2 / np.sqrt(2)])
    one, other = (np.average(measures, 0, _relative(log_ratio + each) + 1e-300) for each in by_member)
    # Their mean is off by half their gap, and n independent draws by 1 / √n.
    most_ess = min(run.most_ess, 4 / (np.mean((one - other) ** 2) + 1e-300))
    beliefs = run.problem.beliefs
    if beliefs.imposed:  # each point takes calls
        share = 1 if ess > _SHOWN_ESS else _ROUND_SHARE / 4
        count = simulations.affordable(
            int(min(ess, effective_sample_size(weights))), share, beliefs.factor_calls
        )
        points, weights = Weighted.of(points, weights).resample(count, rng), np.ones(count)
    points, weights = points[weights > 0], weights[weights > 0]
    believed = weights * simulations.belief_factor(points)
    unmatched = 0 * weights, points[:, :0], points[:0], len(points)
    group = Group(
        np.arange(run.kept), Boxes.none(points.shape[1]), points, believed, weights, believed, *unmatched
    )
    return replace(run, groups=(group,), most_ess=most_ess)


def _relative(log_weights: Floats) -> Floats:
    return np.asarray(np.exp(log_weights - log_weights.max(initial=-1e300)))
