"""A resolved scene as arrays: the densities to sample, and the functions that positions stand for."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from ..arrays import Floats
from ..beliefs.conflicts import conflicts, impossible
from ..beliefs.field import Field
from ..beliefs.kinds import field_of, kind_of
from ..findings import Finding, WithFindings, gravest_first
from ..inference.target import Target
from ..likelihoods import likelihood_of
from ..models.family import Extended, FunctionFamily, ParameterBlock
from ..models.kind import Context, model_kind
from ..programs import on_device
from ..regions import even_points, regular_grid
from ..scene import Dataset, Scene, load_dataset
from ..space import Space, Units
from ..subjects.pooling import Pooling
from ..subjects.words import found_subjects
from . import domain
from .density import LogDensity, Terms
from .functions import Functions
from .methods import Choice, Method, choose
from .subject_effects import parameter_effects
from .terms import Clause, TermsBuilder, clauses_of

_PROBES = 49
_PATH_POINTS = 49
_GRID_ROWS = 100
_LINK_DRAWS = 8
_DOMAIN_ROWS = 5_000
_USUAL_TRIALS = 20.0
_MODEL_BYTES = 100_000
_CELL_BYTES = 150
_BELIEF_BYTES = 200_000

Tilts: TypeAlias = dict[int, float] | None


class Model(WithFindings):
    """Building one checks all that a scene's text alone cannot show, and compiles no sampler."""

    def __init__(
        self,
        scene: Scene,
        family: FunctionFamily | None = None,
        data: Dataset | None = None,
        choice: Choice | None = None,
        known: Sequence[Field] = (),
    ) -> None:
        """Builds the arrays of a resolved scene.

        Args:
            scene: Resolved.
            family: To stand in place of its model's own.
            data: To stand in place of its rows.
            choice: To stand in place of its method.
            known: The fields of its beliefs, where those are made already.
        """
        self._origin: Model | None = None
        self._unasked: Model | None = None
        self.scene = scene
        self.kind = model_kind(scene)
        shown = scene.model_copy(update={"data": None}) if scene.hides_data else scene
        self.data = load_dataset(shown) if data is None else data
        self.method, self.method_reason = choice or choose(scene, len(self.data))
        self._of_the_rows = domain.check_rows(scene, self.data)
        self.units = Units.of(scene, self.data)
        self.space = Space.of(scene.features, scene.input_scaling, self.data, self.units.warp)
        self._given_family = family
        self.family = family or self._own_family()
        self.units = replace(self.units, fineness=self.family.fineness or self.units.fineness)
        self.likelihood = likelihood_of(scene).given(scene, self.data)
        own = ParameterBlock("scatter", self.likelihood.own_count(self.family.inputs), "likelihood")
        # All that is sampled: the function's weights, and then the likelihood's own parameters.
        self.architecture = Extended.of(self.family, own) if own.size else self.family
        self.density = LogDensity(self.architecture, self.likelihood)
        self.fields = list(known) or [
            field_of(b, self.space, f"beliefs[{i}]") for i, b in enumerate(scene.beliefs)
        ]
        self.gauges = [kind_of(field.belief).gauge(field, self.units, scene) for field in self.fields]
        self.scales = self.architecture.prior_scales(scene, self.units).astype(self.family.dtype)
        self._terms = TermsBuilder(
            scene, self.units, self.scales, len(self.data), self.family, self.likelihood
        )
        self.pooling: Pooling | None = None
        self.undefined = self._check_domain() if self.family.restricted else []
        self.pooling = self._own_pooling() if scene.subjects else None
        if self.elicits:
            _ = self.clauses  # which can refuse a region

    def varied(self, **parts: Any) -> "Model":
        """A model of the same family and data, with other `parts` of the scene: beliefs, experts or seed."""
        return Model(self.scene.model_copy(update=parts), self._given_family, self.data)

    def for_expert(self, name: str, seed: int) -> "Model":
        """One expert's model. The others' beliefs stay, switched off, so that each keeps its number."""
        pairs = zip(self.fields, self._switched_off, strict=True)
        fields = [own if own.belief.expert in (None, name) else off for own, off in pairs]
        parts = {"beliefs": tuple(field.belief for field in fields), "experts": None, "seed": seed}
        return Model(self.scene.model_copy(update=parts), self._given_family, self.data, known=fields)

    @cached_property
    def _switched_off(self) -> list[Field]:
        return [
            replace(each, belief=each.belief.model_copy(update={"enabled": False})) for each in self.fields
        ]

    def descended(self, method: Method, **parts: Any) -> "Model":
        """As `varied`, with `method` in place of the scene's own."""
        return self.varied(inference=self.scene.inference.model_copy(update={"method": method}), **parts)

    def succeeded_by(self, scene: Scene) -> "Model":
        """The model of the same rows that a run goes on with in this one's place."""
        other = Model(scene, data=self.data)
        other._origin = self
        return other

    def asking(self, scene: Scene) -> "Model":
        """The same fit, for a scene that differs only in its questions."""
        other = copy(self)
        other.scene = scene
        other._unasked = self
        return other

    @property
    def unasked(self) -> "Model":
        """The one whose run answers its questions."""
        return self._unasked or self

    def stands_for(self, model: "Model") -> bool:
        return model.unasked is self.unasked or (self._origin is not None and self._origin.stands_for(model))

    @property
    def is_alternative(self) -> bool:
        """Whether it has taken the place of another kind of model, which missed the rows."""
        origin = self._origin
        return origin is not None and (origin.kind.key != self.kind.key or origin.is_alternative)

    @property
    def has_beliefs(self) -> bool:
        return any(belief.imposed for belief in self.scene.beliefs)

    @property
    def runs_users_code(self) -> bool:
        return self._given_family is not None or self.kind.users_code is not None

    @property
    def low_dimensional(self) -> bool:
        """Whether the weights are so few that particles can search them for modes and ridges."""
        return self.kind.low_dimensional and self._given_family is None

    @property
    def can_whiten(self) -> bool:
        return len(range(self.family.size)[self.family.linear]) > 0

    @property
    def nbytes(self) -> int:
        """Roughly: the table as written and as read, and the beliefs' points."""
        table = self.data.table
        cells = table.size * max(len(table.columns), len(self.scene.features))
        return _MODEL_BYTES + _CELL_BYTES * cells + _BELIEF_BYTES * len(self.fields)

    @property
    def usual_size(self) -> float:
        """The trials or the exposure to give a row that is made up."""
        return self.data.usual_size or (_USUAL_TRIALS if self.scene.output.type == "proportion" else 1.0)

    @property
    def elicits(self) -> bool:
        return self.scene.elicits

    @cached_property
    def probes(self) -> Floats:
        """Where convergence is judged, in the user's units: on a grid, or for a table at some of its rows."""
        inputs = len(self.scene.features)
        axes = self.units.warped_ranges
        if self.scene.sketchable:
            grid = regular_grid(25 if inputs == 1 else 7, inputs)
            # Within one period, or they might all fall on one phase.
            return axes.to_user(grid - (grid + 1) * (1 - 1 / self.units.cycles))
        rows = self.data.sample(_PROBES).x
        between = 0 if len(rows) and self.space.has_categories else _PROBES - len(rows) // 2
        return np.concatenate([rows, axes.to_user(2 * even_points(_PROBES, inputs)[:between] - 1)])

    @cached_property
    def grid(self) -> Floats:
        """Where draws are exported, in the user's units. It is finer than the probes."""
        if not self.scene.sketchable:
            return self.data.sample(_GRID_ROWS).x if len(self.data) else self.probes
        inputs = len(self.scene.features)
        count = self.family.tick_count(0, 101) if inputs == 1 else 11
        ticks = [self.units.warp.ticks(feature, count) for feature in range(inputs)]
        return self.space.scaling.to_user(list(product(*ticks)))

    @cached_property
    def path(self) -> Floats:
        """Where f has to be defined: along one input, back and forth over two, or at the probes."""
        if not self.scene.sketchable:
            return self.probes[np.arange(_PATH_POINTS) % len(self.probes)]
        if len(self.scene.inputs) == 1:
            return self.space.scaling.to_user(np.linspace([-1], [1], _PATH_POINTS))
        ticks = np.linspace(-1, 1, round(_PATH_POINTS**0.5))
        snake = [(across, up) for row, up in enumerate(ticks) for across in ticks[:: (-1) ** row]]
        return self.space.scaling.to_user(snake)

    @cached_property
    def conflicts(self) -> list[Finding]:
        if self.scene.experts:  # they may well disagree; each one's own model is checked
            return []
        return self.impossible + conflicts(self.fields, self.space)

    @cached_property
    def impossible(self) -> list[Finding]:
        return [] if self.scene.experts else impossible(self.fields, self.scene)

    @cached_property
    def findings(self) -> list[Finding]:
        """What the user should know before any draw is made."""
        return gravest_first(
            self.conflicts + self.undefined + self._of_the_rows + found_subjects(self.scene, self.data)
        )

    def functions(self, positions: Floats) -> Functions:
        """The functions at positions (draws, size): the standard normal coordinates in which HMC moves.

        Those of a posterior with subjects go on with the weights of its `pooling`.
        """
        more = positions.shape[1] - len(self.scales)
        return self.with_weights(
            positions * (np.pad(self.scales, (0, more), constant_values=1) if more else self.scales)
        )

    def with_weights(self, weights: Floats) -> Functions:
        """The functions with these weights (draws, size), which are `scales` times the positions."""
        return Functions(self.architecture, self.data.encoding, self.units, weights, self.pooling)

    @cached_property
    def first_tilts(self) -> dict[int, float]:
        """A guess for each belief with odds, by its index."""
        return {c.index: c.first_tilt for c in self.clauses if c.odds}

    def target(
        self,
        *,
        beliefs: bool,
        data: bool,
        tilts: Tilts = None,
        without: int | None = None,
        most_rows: int | None = None,
    ) -> Target:
        """A density to sample. All of them share one compiled sampler.

        Args:
            beliefs: Whether it has the beliefs' penalty.
            data: Whether it has the likelihood.
            tilts: Of the beliefs with odds, by index. By default, `first_tilts`.
            without: The index of a belief to leave out.
            most_rows: To use only a sample of the rows.
        """
        clauses = [clause for clause in self.clauses if beliefs and clause.index != without]
        rows = self.data.sample(most_rows or len(self.data)) if data else self.data[:0]
        terms = self._terms.build(clauses, tilts or self.first_tilts, rows, minibatches=False)
        family = self.architecture
        if self.scene.inference.recipe == "paper":
            return Target(self.density, terms, family.mirror)
        walls = self.density.walls(terms) if clauses and not self.low_dimensional else None
        return Target(self.density, terms, family.mirror, family.masses, walls)

    def shuffled_terms(
        self, *, beliefs: bool, data: bool, tilts: Tilts = None, without: int | None = None
    ) -> Terms:
        """The terms of `target`, with rows and points shuffled for minibatches."""
        pool = self.clauses if self.elicits else self._clause_pool
        clauses = [clause for clause in pool if beliefs and clause.index != without]
        rows = self.data[np.random.default_rng(0).permutation(len(self.data) if data else 0)]
        tilts = tilts or (self.first_tilts if self.elicits else {})
        return self._terms.build(clauses, tilts, rows, minibatches=True)

    def free_positions(self, rng: np.random.Generator, count: int) -> Floats:
        """Exact draws (count, size) of the prior without beliefs: standard normal, where that is defined."""
        positions = rng.standard_normal((count, self.architecture.size), dtype=np.float32)
        missing = np.flatnonzero(~self.functions(positions).defined())
        while len(missing):
            positions[missing] = rng.standard_normal(positions[missing].shape, dtype=np.float32)
            missing = missing[~self.functions(positions[missing]).defined()]
        return positions

    def chain_starts(self, rng: np.random.Generator) -> Floats:
        """Starting positions (chains, size), from draws of the prior without beliefs."""
        return self.family.chain_starts(self.free_positions(rng, self.scene.inference.chains))

    @cached_property
    def parameter_names(self) -> list[str]:
        """The names of the weights that mean something by themselves."""
        return list(self.family.labels("parameter"))

    def parameters(self, positions: Floats) -> Floats:
        """The named parameters (draws, parameters) in the user's units, from positions (draws, size)."""
        if not self.parameter_names:
            return positions[:, :0]
        return self.functions(positions).parameters

    def watched(self, positions: Floats) -> Floats:
        """The quantities that have to converge.

        Args:
            positions: Shape (draws, size).

        Returns:
            Shape (draws, quantities). First the function at the probes, if some weights are not identifiable.
            Then the named parameters, as the function may well have one value at a probe whatever they are.
            Last the likelihood's own, and the subjects' spreads.
        """
        values = [] if self.family.identifiable else [self.functions(positions).values(self.probes)]
        last = self.architecture.size + (self.pooling.hyper_count if self.pooling else 0)
        return np.column_stack([*values, self.parameters(positions), positions[:, self.family.size : last]])

    def watched_in_words(self, index: int) -> tuple[str, str]:
        """One of those quantities: its name, and a phrase such as "where dose is 5"."""
        probes = 0 if self.family.identifiable else len(self.probes)
        if index < probes:
            place = self.space.describe(self.space.scaling.to_scaled(self.probes[[index]]))
            return "log-odds" if self.scene.predicts_chance else self.scene.quantity, f"where {place}"
        if index - probes < len(self.parameter_names):
            name = self.parameter_names[index - probes]
            return name, f"about {name}"
        is_own = index - probes - len(self.parameter_names) < self.architecture.size - self.family.size
        return "standardised value", "about the scatter" if is_own else "about how far subjects differ"

    def exported(self, positions: Floats) -> Floats:
        """f on `grid` and the named parameters, as (draws, quantities), at positions (draws, size)."""
        return np.column_stack([self.functions(positions).values(self.grid), self.parameters(positions)])

    @cached_property
    def clauses(self) -> list[Clause]:
        return clauses_of(self.fields, self.scene, self.units, minibatches=False)

    @cached_property
    def _clause_pool(self) -> list[Clause]:
        return clauses_of(self.fields, self.scene, self.units, minibatches=True)

    def _own_family(self) -> FunctionFamily:
        mode_only = self.method in ("map", "laplace")
        family = self.kind.family(Context(self.scene, self.units, self.path, mode_only, self.data))
        return family.using(on_device(family.constants, family.dtype))

    def _own_pooling(self) -> Pooling:
        effects = {}
        if self.family.priors:
            free = self.functions(self.free_positions(np.random.default_rng(0), _LINK_DRAWS))
            effects = parameter_effects(self.scene, free, self.probes)
        counts = [len(labels) for labels in self.data.subject_labels]
        return Pooling.of(self.scene, counts, effects)

    def _check_domain(self) -> list[Finding]:
        positions = np.random.default_rng(0).standard_normal((domain.DRAWS, self.architecture.size))
        rows = self.data.sample(_DOMAIN_ROWS).x
        found = domain.check_domain(self.scene, self.functions(positions), self.space, self.path, rows)
        # A range that was guessed is nobody's statement, so there is nothing to narrow.
        return [] if any(each.is_guessed for each in self.family.priors) else found
