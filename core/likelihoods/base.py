"""What every likelihood has to say about itself, and the pieces of its exported code.

Three scales meet here. The *model's* is that of its raw output. The *function's* is what `predict` gives,
such as log-odds. The *stated* one is that of beliefs, questions and plots, such as a chance. The link
function leads from the last to the second.

A likelihood's *own* (nuisance) parameters, such as a dispersion, are standard normal and are sampled with the
weights.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
from scipy.special import expit, logit

from ..arrays import Floats
from ..errors import InputError
from ..scene import Dataset, Rows, Scaling, Scene
from ..space import Units

PREDICTIVE_DRAWS = 2_000
STAN_VALUES = ("vector[observed * N] y;",)
STAN_COUNTS = ("array[observed * N] int<lower=0> y;",)


class StanCode(NamedTuple):
    """Lines for the blocks of a program that has `f`, the inputs `scaled` to [−1, 1], and `own`."""

    data: Sequence[str]
    statements: Sequence[str]
    parameters: Sequence[str] = ()  # beside `own`
    prepared: Sequence[str] = ()  # in transformed data


class Fit(NamedTuple):
    """Draws of a model, as far as a likelihood needs them."""

    scene: Scene
    data: Dataset
    # Gives each posterior draw's mean squared residual (draws,), along the output's axis. None for the prior.
    mean_squares: Callable[[], Floats] | None
    own: Floats  # (draws, own parameters); a single row serves all draws


class Sites(NamedTuple):
    """Where observations are made."""

    x: Floats  # (points, features)
    size: Floats  # (points,): the trials or the exposure
    error: Floats | None = None  # (points,): as `Rows.error`

    @classmethod
    def of(cls, rows: Rows) -> "Sites":
        return cls(rows.x, rows.size, rows.error)


class Pooled(NamedTuple):
    """A few rows that stand for many."""

    places: Floats  # (rows, features), in the model's units
    sizes: Floats  # (rows,)
    sums: Floats  # (rows, columns)


# (each row's size, its values (rows, columns)) -> their sums over fewer rows
Pool: TypeAlias = Callable[[Floats, Floats], Pooled]


class Rival(NamedTuple):
    """Another way in which the same rows may have arisen."""

    changes: dict[str, Any]  # to the scene's `output`
    finding: Callable[[Fit], str]  # what it says of the data, given its own best fit


class Likelihood(ABC):
    """A scene's own numbers reach compiled code as `constants`, so no edit compiles."""

    name: ClassVar[str]  # in a scene's `output.type`
    keys: ClassVar[frozenset[str]] = frozenset()  # of `output`, that only some types take

    @property
    def switches(self) -> frozenset[str]:
        """The keys of `output` that are true where this is meant."""
        return frozenset()

    @property
    @abstractmethod
    def words(self) -> str:
        """For a caption, as in "Poisson counts"."""

    def given(self, scene: Scene, rows: Rows) -> "Likelihood":
        """The same in the form that these rows need, and with the priors that suit them."""
        return self

    @property
    def columns(self) -> dict[str, tuple[str, str]]:
        """What exported code takes of each row beside `y`: by name, its default and its meaning."""
        return {}

    def own_count(self, features: int) -> int:
        return 0

    @property
    def explicit(self) -> "Likelihood":
        """The same with nothing marginalised out, so that `Fit.own` holds all of its unknowns."""
        return self

    def rivals(self, scene: Scene, rows: Rows) -> list[Rival]:
        """Likelihoods to compare it with. Of those that fit about equally well, the first is proposed."""
        return []

    @abstractmethod
    def usual_range(self, scene: Scene, rows: Rows) -> tuple[float, float] | None:
        """Checks the scene's output, and gives the function's default range: None for that of the rows."""

    def expected(self, values: Floats) -> Floats:
        """The inverse link: values of any shape from the function's scale to the stated one."""
        return values

    def link(self, stated: Any) -> Any:
        """The link function: values of any shape from the stated scale to the function's."""
        return stated

    def linked_tolerance(self, stated: Floats, tolerance: float, scene: Scene) -> tuple[Floats, Floats]:
        """Carries a tolerance through the link.

        Args:
            stated: Values on the stated scale, (points,).
            tolerance: On that scale too.
            scene: Says whether the output is modelled by its logarithm.

        Returns:
            The nearest values that can be reached, and the tolerance at each along the output's axis.
        """
        if scene.models_logarithm:
            return stated, np.log1p(tolerance / stated)
        return stated, np.full(len(stated), tolerance)

    def constants(self, scene: Scene, output: Scaling, rows: int) -> dict[str, Any]:
        """The scene's numbers that `misfit` and `loss` take.

        Args:
            scene: Resolved.
            output: Leads from the model's scale to the function's.
            rows: How many are fitted.
        """
        return {"to_linear": [output.centre[0], output.half_width[0]]}

    @abstractmethod
    def targets(self, rows: Rows, scene: Scene, output: Scaling) -> Floats:
        """What `misfit` has to know of each row, as (rows, columns)."""

    @abstractmethod
    def misfit(self, xp: ModuleType, f: Any, targets: Any, own: Any, constants: Mapping[str, Any]) -> Any:
        """Each row's negative log likelihood up to a constant, or its term of the sum that `loss` takes.

        Args:
            xp: jax.numpy, in either precision.
            f: The model's raw output, (rows,).
            targets: (columns, rows). Targets of zero are padding, and must give finite numbers.
            own: The likelihood's own parameters, (own_count,).
            constants: As `constants` gives them.

        Returns:
            Shape (rows,).
        """

    @property
    def condenses(self) -> bool:
        """Whether the rows at one place have sufficient statistics that are sums."""
        return False

    def condensed(self, pool: Pool, rows: Rows, scene: Scene, units: Units) -> Floats:
        """Where it `condenses`: fewer rows with the same loss up to a constant.

        Args:
            pool: Sums values over the rows at each place.
            rows: All that are fitted.
            scene: Resolved.
            units: The model's.

        Returns:
            Shape (fewer rows, columns): the point in the model's units, its `targets`, and a weight.
        """
        raise NotImplementedError

    def integrates_noise(self, scene: Scene) -> bool:
        """Whether `loss` has an unknown noise integrated out."""
        return False

    def integrated_noise(
        self, misfits: Floats, constants: Mapping[str, Any], rng: np.random.Generator
    ) -> Floats:
        """Where it `integrates_noise`: a draw of the noise for each total misfit, both (draws,)."""
        raise NotImplementedError

    def loss(self, xp: ModuleType, misfit: Any, constants: Mapping[str, Any]) -> Any:
        """The negative log likelihood up to a constant, from the sum of all rows' misfits."""
        return misfit

    @property
    def is_least_squares(self) -> bool:
        """Whether a row's misfit is (f − y)², with y in the model's units."""
        return False

    def augmented_loss(
        self, xp: ModuleType, misfit: Any, auxiliary: Any, constants: Mapping[str, Any]
    ) -> Any:
        """A loss that is linear in the misfit, with one more variable. Integrated out, that gives `loss`."""
        return misfit + auxiliary**2 / 2

    def auxiliary(self, misfits: Floats, constants: Mapping[str, Any], rng: np.random.Generator) -> Floats:
        """A draw of that variable for each total misfit, both (draws,)."""
        return rng.standard_normal(len(misfits))

    @abstractmethod
    def log_density(self, values: Floats, rows: Rows, fit: Fit) -> Floats:
        """The pointwise log likelihood, of each row in its own units.

        Args:
            values: Draws of the function at the rows, (draws, rows).
            rows: The observations.
            fit: Has the same draws of the own parameters.

        Returns:
            Shape (draws, rows).
        """

    @abstractmethod
    def simulate(self, values: Floats, at: Sites, fit: Fit, rng: np.random.Generator) -> Floats:
        """Draws new observations.

        Args:
            values: Draws of the function, (draws, points).
            at: Where they are made.
            fit: Has the same draws of the own parameters.
            rng: The source of the noise.

        Returns:
            Shape (draws, points), in the data's units.
        """

    def chances_below(self, values: Floats, rows: Rows, fit: Fit, repeats: int) -> tuple[Floats, Floats]:
        """The distribution function at each row: P(new < y) and P(new ≤ y). By default they are simulated.

        Args:
            values: Draws of the function at the rows, (draws, rows).
            rows: The observations.
            fit: Has the same draws of the own parameters.
            repeats: How many new observations to simulate for each draw and row.

        Returns:
            Each (draws, rows).
        """
        rng = np.random.default_rng([fit.scene.seed, int(rows.index[0])])
        new = np.array([self.simulate(values, Sites.of(rows), fit, rng) for _ in range(repeats)])
        return np.mean(new < rows.y, axis=0), np.mean(new <= rows.y, axis=0)

    def predictive(self, values: Floats, at: Sites, fit: Fit, levels: list[float]) -> Floats:
        """Quantiles of the predictive distribution.

        Args:
            values: Draws of the function, (draws, points).
            at: Where the new observations are made.
            fit: Has the same draws of the own parameters.
            levels: The quantiles' probabilities.

        Returns:
            Shape (levels, points).
        """
        rng = np.random.default_rng(0)
        new = [self.simulate(values, at, fit, rng) for _ in range(-(-PREDICTIVE_DRAWS // len(values)))]
        return np.asarray(np.quantile(np.concatenate(new), levels, axis=0))

    def imputed(self, values: Floats, rows: Rows, fit: Fit) -> Floats:
        """The rows' outputs (rows,), with a draw for each that is censored, given one of the function."""
        return rows.y

    def noise_summary(self, fit: Fit) -> dict[str, Any] | None:
        """What has been inferred about the scatter, as JSON values."""
        return None

    def leverages(self, values: Floats, rows: Rows, fit: Fit) -> Floats:
        """The Pareto k that theory gives each row's leave-one-out weights, or else −∞.

        Args:
            values: Draws of the function at the rows, (draws, rows).
            rows: The observations.
            fit: Has the same draws of the own parameters.

        Returns:
            Shape (rows,).
        """
        return np.full(len(rows), -np.inf)

    @abstractmethod
    def precisions(self, values: Floats, rows: Rows, fit: Fit, rng: np.random.Generator) -> Floats:
        """Each row's Fisher information about the function, or on a log axis about its logarithm.

        Args:
            values: One draw of the function at the rows, (rows,).
            rows: The observations.
            fit: Its first draw of the own parameters is used.
            rng: For a noise that was marginalised out.

        Returns:
            Shape (rows,).
        """

    def dispersions(self, means: Floats, at: Sites, fit: Fit, rng: np.random.Generator) -> Floats:
        """A new row's variance over that of a plain count, or for a measurement its own. For planning.

        Args:
            means: Draws of a rate or a chance, (draws, points).
            at: Where the rows are measured.
            fit: Has the same draws of the own parameters.
            rng: For a noise that was marginalised out.

        Returns:
            Something that broadcasts to (draws, points).
        """
        return np.ones(1)

    @abstractmethod
    def metrics(self, predicted: Floats, rows: Rows) -> dict[str, float | None]:
        """Scores by name, for the summary, of predictions (rows,) on the stated scale."""

    @abstractmethod
    def exported(self, library: str, scene: Scene, units: Units) -> str:
        """Lines of "numpyro" or "pymc" code that observe `y`, given `x`, its `columns` and the values `f`."""

    def stan_code(self, scene: Scene) -> StanCode:
        """The lines of Stan that observe `y`."""
        raise InputError(f"{self.words} cannot be written in Stan.")


def spread_of(draws: Floats) -> dict[str, Any]:
    """A number's draws, as the summary gives them."""
    low, median, high = np.quantile(draws, [0.05, 0.5, 0.95]).tolist()
    return {"median": median, "interval_90": [low, high]}


class LogitLikelihood(Likelihood):
    """With the logit link: the function is log-odds, f = log(p / (1 − p))."""

    def usual_range(self, scene: Scene, rows: Rows) -> tuple[float, float]:
        return -6.0, 6.0

    def expected(self, values: Floats) -> Floats:
        return np.asarray(expit(values))

    def link(self, stated: Any) -> Any:
        return logit(np.asarray(stated, dtype=float))

    def linked_tolerance(self, stated: Floats, tolerance: float, scene: Scene) -> tuple[Floats, Floats]:
        margin = min(tolerance / 2, 0.02)
        reachable = np.clip(stated, margin, 1 - margin)
        return reachable, tolerance / (reachable * (1 - reachable))


def standard_normal(library: str, name: str, count: int | None = None) -> str:
    """An expression that samples one, or a vector of `count`."""
    if library == "pymc":
        return f'pm.Normal("{name}", shape={count})' if count else f'pm.Normal("{name}")'
    shape = f".expand([{count}]).to_event(1)" if count else ""
    return f'numpyro.sample("{name}", dist.Normal(){shape})'


def observed(library: str, *, numpyro: str, pymc: str) -> str:
    """The statement that observes `y`, from each library's distribution, such as "Poisson(f)"."""
    if library == "numpyro":
        return f'numpyro.sample("y", dist.{numpyro}, obs=y)'
    family, arguments = pymc.removesuffix(")").split("(", 1)
    return f'pm.{family}("y", {arguments}, observed=y)'
