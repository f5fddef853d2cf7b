"""The experts' weights given the rows: each one's stated weight times their evidence.

Every expert's prior is the same free prior times a factor exp(−U). So their evidences, or marginal
likelihoods, are in proportion to  E[exp(−U) | rows] / E[exp(−U)],  with both means under the free model.
"""

from collections.abc import Generator, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import softmax

from ..findings import Code, Finding
from ..scene import Scene
from .coreset import wants_coreset
from .draws import Draws
from .laplace import Laplace, laplace_about
from .model import Model
from .posteriors import with_uncertainty
from .tempering import Tempering
from .workers import with_stiffened

Fitted: TypeAlias = dict[str, Draws]  # the distributions of one expert's run

_STREAM = 102
_FREE_VALUES = 4_000_000  # in the free prior's draws, which are exact and cheap
_MOST_FREE_DRAWS = 16_000
_NEGLIGIBLE = 9.0  # nats below the best expert
_MOST_STAGES = 80


class Weights(NamedTuple):
    shares: dict[str, float]
    settled: bool

    def findings(self) -> Iterator[Finding]:
        if not self.settled:
            text = (
                "The experts' weights given the data have not converged, so do not rely on the posterior. "
                "Check the beliefs that the data contradict."
            )
            yield Finding(Code.NOT_CONVERGED, "invalid", text, {"distribution": "weights"})


def stated_weights(scene: Scene) -> dict[str, float]:
    """Each expert's stated weight by name, normalised to sum to 1."""
    experts = scene.experts or ()
    total = sum(expert.weight for expert in experts)
    return {expert.name: expert.weight / total for expert in experts}


def own_model(model: Model, expert: str) -> Model:
    """One expert's model. A few have a seed each, and a crowd has one, so as to share its fit to the rows."""
    scene = model.scene
    place = 0 if scene.has_a_crowd else [each.name for each in scene.experts or ()].index(expert)
    return model.for_expert(expert, (scene.seed + 1_000_003 * place) % 2**32)


def updated_weights(stated: dict[str, float], runs: dict[str, Fitted]) -> Generator[None, None, Weights]:
    """The experts' posterior weights. It yields between steps.

    Args:
        stated: As `stated_weights` gives them.
        runs: By expert, the finished distributions, with a posterior among them.
    """
    names = [name for name, share in stated.items() if share]
    if len(names) == 1 or not any(runs[name]["posterior"].model.has_beliefs for name in names):
        return Weights(stated, settled=True)
    fits = [runs[name].get("data_alone", runs[name]["posterior"]) for name in names]
    fits = list({each.model.scene.seed: each for each in fits}.values())  # those of one seed are the same
    if fits[0].method != "hmc":
        fits = [(yield from with_uncertainty(fits[0]))]
    fits = [each for each in fits if each.usable] or fits
    settled = fits[0].usable
    gaussian = fits[0].laplace
    if (
        wants_coreset(fits[0].model) and not fits[0].model.pooling
    ):  # tempering on all those rows would take too long
        gaussian = yield from laplace_about(fits[0].model, fits[0].functions.weights[0])
    offsets = {}
    given_rows = {}
    for name in names:
        before, given_rows[name] = _temperings(runs[name], gaussian or fits)
        prior = runs[name].get("prior")
        if prior and prior.log_normaliser is not None and not runs[name]["posterior"].stiffened:
            offsets[name] = np.log(stated[name]) - prior.log_normaliser
            continue
        while not before.done and before.stages < _MOST_STAGES:
            yield from before.advance()
        offsets[name] = np.log(stated[name]) - before.log_mean
        settled &= before.done

    def log_weight(name: str) -> float:
        return float(offsets[name] + given_rows[name].log_mean)

    # A weight only falls as its beliefs come in, so one that is far behind a finished one can be dropped.
    while True:
        best = max((log_weight(name) for name in names if given_rows[name].done), default=-np.inf)
        left = [name for name in names if log_weight(name) > best - _NEGLIGIBLE]
        unfinished = [name for name in left if not given_rows[name].done]
        next_up = given_rows[max(unfinished, key=log_weight)] if unfinished else None
        if next_up is None or next_up.stages >= _MOST_STAGES:
            break
        yield from next_up.advance()
    shares = dict(zip(left, softmax([log_weight(name) for name in left]).tolist(), strict=True))
    return Weights(dict.fromkeys(stated, 0.0) | shares, settled and not unfinished)


def _temperings(run: Fitted, given_rows: Laplace | list[Draws]) -> tuple[Tempering, Tempering]:
    """Of an expert's beliefs: from the free prior, and from the posterior without beliefs."""
    model = with_stiffened(run["posterior"].model, run["posterior"].stiffened)
    tilts = run["prior"].tilts if "prior" in run else None
    rng = np.random.default_rng([model.scene.seed, _STREAM])
    count = int(np.clip(_FREE_VALUES // model.architecture.size, 1, _MOST_FREE_DRAWS))
    before = Tempering(model, model.free_positions(rng, count), tilts, rng, data=False)
    if isinstance(given_rows, Laplace):
        linear = given_rows.as_prior(model)
        return before, Tempering(linear, linear.free_positions(rng, count), tilts, rng, data=False)
    positions = np.concatenate([positions for each in given_rows for positions in each.iterations])
    return before, Tempering(model, positions, tilts, rng, data=True)
