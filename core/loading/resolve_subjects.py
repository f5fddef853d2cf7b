"""Checks a scene's subjects, and lets the rows decide what it leaves open: which columns, and which slopes.

The smooth model stands in for any other. A column is adopted if its effects raise the marginal likelihood,
under a noise that leaves them nothing to explain but the likeness of one subject's rows. No belief has a say.
"""

import re
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from cachetools import LRUCache, cached

from .. import limits, thresholds
from ..arrays import Floats
from ..errors import InputError, at, quote, suggest
from ..likelihoods import likelihood_of
from ..models.kinds import KINDS
from ..models.smooth.selection import usual_basis
from ..models.smooth.variational import Approximation, Observations, additive_subjects, approximate
from ..scene import Dataset, Scene
from ..scene.passing_on import used_columns
from ..scene.subjects import Subjects
from ..space import Units
from ..tables import Table
from ..tables import names as called
from ..tables.table import IDENTIFIER

_ROWS = 2_000
_MOST_CANDIDATES = 8
_MOST_SLOPES = 4  # that are tried
_MOST_FOUND_OUTER = 300  # effects
_MOST_CELLS = 100_000_000  # rows times outer effects
# Labels that a column needs: if it is named as subjects are, if they look like codes, and otherwise.
_FEWEST_NAMED = 3
_FEWEST_CODES = 4
_FEWEST_LABELS = 8
_SCREEN = 1.0  # standard errors, under which no fit is worth trying
_NOT_LABELS = (
    called.INPUTS,
    called.SETTINGS,
    called.OUTPUTS,
    called.MEASUREMENTS,
    called.EVENTS,
    called.SPREADS,
    called.SAMPLE_SIZES,
    called.SUCCESSES,
    called.TRIALS,
    called.TOTALS,
    called.EXPOSURES,
)


def resolve_subjects(scene: Scene, data: Dataset) -> tuple[Subjects, ...] | None:
    """Its `subjects`. Which of a formula's parameters vary is left open, as only a fit can say.

    Args:
        scene: Resolved in all else, and without what the rows chose before.
        data: With the subjects that it states.
    """
    for index, each in enumerate(scene.subjects or ()):
        with at(f"subjects[{index}]"):
            _check(each, index, scene, data)
    inference = scene.inference
    is_sampled = inference.method in ("auto", "hmc") and inference.recipe is None
    if scene.subjects and not is_sampled:
        raise InputError(
            "subjects: they are fitted by HMC with its usual recipe, so leave `inference` at that."
        )
    if scene.subjects == () or not is_sampled or not len(data) or scene.hides_data:
        return scene.subjects
    if len(scene.features) > limits.SMOOTH_FEATURES:
        return scene.subjects
    subjects = _decided(scene, data) if scene.subjects or any(_candidates(scene, data)) else None
    with at("subjects"):
        _check_size(subjects or (), scene, data.with_subjects(subjects or ()))
    return subjects


def _check(subjects: Subjects, index: int, scene: Scene, data: Dataset) -> None:
    table = data.table
    find = table.find if table.size else str
    name = find(subjects.column)
    if name in map(find, [*scene.names, scene.output_name, *scene.output.columns]):
        raise InputError(
            f"{quote(name)} is an input or a part of the output, and so cannot name the subjects too."
        )
    if name in [find(each.column) for each in (scene.subjects or ())[:index]]:
        raise InputError(f"{quote(name)} is listed twice.")
    if len(data) and not scene.hides_data and not 1 < len(data.subject_labels[index]) < len(data):
        cause = "has one label" if len(data.subject_labels[index]) == 1 else "repeats no label"
        raise InputError(
            f"{quote(name)} {cause}, so its subjects cannot be told from the curve and the noise."
        )
    possible = able_to_vary(scene)
    for wanted in subjects.vary or ():
        if not possible:
            raise InputError(f"vary: with {scene.model.noun} subjects differ in their level alone.")
        if wanted not in possible:
            what = "parameter" if scene.model.declared else "input with a slope"
            raise InputError(f"vary: there is no {what} {quote(wanted)}. {suggest(wanted, possible)}")
    if len(set(subjects.vary or ())) < len(subjects.vary or ()):
        raise InputError("vary: a name is listed twice.")


def able_to_vary(scene: Scene) -> list[str]:
    """What `vary` can list."""
    return [each.name for each in scene.model.declared] or _slopes(scene)


def _slopes(scene: Scene) -> list[str]:
    """The inputs that can have a slope for each subject. That of two labels is their difference."""
    able = [axis.name for axis in scene.inputs if axis.period is None and len(axis.features) <= 2]
    return able if scene.model.has_subject_slopes else []


def _effect_counts(subjects: Sequence[Subjects], data: Dataset) -> list[int]:
    """Of each column, the inner one last."""
    pairs = sorted(zip(map(len, data.subject_labels), subjects, strict=True), key=lambda pair: pair[0])
    return [count * (1 + len(each.vary or ())) for count, each in pairs]


def _check_size(subjects: Sequence[Subjects], scene: Scene, data: Dataset) -> None:
    counts = _effect_counts(subjects, data)
    most = min(limits.OUTER_EFFECTS, _MOST_CELLS // len(data))
    if (outer := sum(counts[:-1])) > most:
        raise InputError(
            f"beside the column with most subjects there are {outer:,} levels and slopes; the limit for "
            f"these rows is {most:,}. Leave a column out, or let less vary."
        )
    if sum(counts) * scene.inference.draws > limits.SUBJECT_VALUES:
        raise InputError(
            f"{sum(counts):,} levels and slopes by {scene.inference.draws:,} draws is past the limit of "
            f"{limits.SUBJECT_VALUES:,} values. Keep fewer draws, or use some of the subjects."
        )


def _candidates(scene: Scene, data: Dataset) -> Iterator[str]:
    """The columns that the scene does not use, and that could name subjects."""
    table = data.table
    bare = scene.model_copy(update={"beliefs": ()})
    used = set(used_columns(bare, table)) - {scene.evaluation and scene.evaluation.group}
    for name in table.columns:
        if name not in used and _could_be_labels(table, name, data.index):
            yield name


def _could_be_labels(table: Table, name: str, rows: Floats) -> bool:
    column = table.columns[name]
    codes = column.codes[rows]
    counts = np.bincount(codes[codes >= 0])
    labels = int(np.count_nonzero(counts))
    if counts[counts > 1].sum() < len(rows) / 4 or column.kind == "date" or name in called.SPLITS:
        return False
    if name in called.SUBJECTS or name in called.CLUSTERS or IDENTIFIER.search(name):
        return labels >= _FEWEST_NAMED and name not in called.REPEATS
    texts = [str(label) for label in column.labels[:100]]
    if (
        name in called.REPLICATES
        or name in called.REPEATS
        or all(text in called.REPLICATES for text in texts)
    ):
        return False
    if column.kind == "category":
        are_codes = all(re.fullmatch(r"\D{0,12}\d+\w?|[A-Za-z]{1,2}", text) for text in texts)
        return labels >= (_FEWEST_CODES if are_codes else _FEWEST_LABELS)
    if any(name in words for words in _NOT_LABELS) or column.doubt or np.any(column.numbers % 1 != 0):
        return False
    # A number that is neither named as a label nor a measure has to count its subjects, in runs of rows.
    in_runs = np.count_nonzero(np.diff(codes)) < labels
    return bool(labels >= _FEWEST_CODES and in_runs and np.ptp(column.numbers) == len(column.numbers) - 1)


def _key(scene: Scene, data: Dataset) -> tuple[object, ...]:
    names = [*_candidates(scene, data)] if scene.subjects is None else []
    columns = [(name, hash(data.table.columns[name].codes.tobytes())) for name in names]
    axes = [axis.model_dump_json(exclude={"usual"}) for axis in scene.inputs]
    return data.digest, *columns, *axes, scene.output, scene.subjects, scene.model.key


@cached(LRUCache(32), _key, threading.Lock())
def _decided(scene: Scene, data: Dataset) -> tuple[Subjects, ...] | None:
    subjects = list(scene.subjects or ())
    undecided = [index for index, each in enumerate(subjects) if each.vary is None]
    if not subjects:
        subjects = _found(scene, data)
        undecided = list(range(len(subjects)))
    elif undecided and _slopes(scene):
        fits = _Fits(scene, data.thinned(_ROWS))
        for index in undecided:
            subjects = fits.with_slopes(subjects, index)
    for index in undecided:
        vary = None if scene.model.declared else (subjects[index].vary or ()) if _slopes(scene) else ()
        subjects[index] = subjects[index].model_copy(
            update={"vary": vary, "found": subjects[index].found or "vary"}
        )
    return tuple(subjects) or None


def _found(scene: Scene, data: Dataset) -> list[Subjects]:
    """By forward selection."""
    table = data.table
    names = sorted(_candidates(scene, data), key=lambda name: name not in called.SUBJECTS)[:_MOST_CANDIDATES]
    finest = max(names, key=lambda name: len(table.columns[name].values))
    fits = _Fits(scene, data.with_subjects([Subjects(column=finest)]).thinned(_ROWS))
    groups = [axis.name for axis in scene.inputs if axis.categories]
    options = [Subjects(column=name, found="column") for name in names]
    options = [each for each in options if not fits.is_an_input(each)]
    options += [
        nested
        for each in options
        for other in [*groups[:2], *names]
        if other != each.column and fits.divides(each, nested := each.model_copy(update={"within": other}))
    ]
    needed = thresholds.SUBJECTS_LEAD + np.log(max(len(options), 1))
    chosen: list[Subjects] = []
    if not any(map(fits.shows_likeness, options)):
        return chosen
    while len(chosen) < limits.SUBJECT_COLUMNS:
        left = [each for each in options if not any(fits.are_alike(each, other) for other in chosen)]
        left = [each for each in left if each.column not in {other.column for other in chosen}]
        tried = [[*chosen, each] for each in left if chosen or fits.shows_likeness(each)]
        tried = [fits.with_slopes(each, len(chosen)) for each in tried if _is_affordable(each, data)]
        # Labels that are numbered afresh need the better evidence.
        best = max(tried, key=lambda each: fits.evidence(each) - (each[-1].within is not None), default=None)
        if best is None or fits.evidence(best) < fits.evidence(chosen) + needed:
            break
        chosen = best
    # A slope may show only once the other columns have taken their share.
    for index in range(len(chosen) - 1):
        chosen = fits.with_slopes(chosen, index)
    return chosen


def _is_affordable(subjects: list[Subjects], data: Dataset) -> bool:
    counts = _effect_counts(subjects, data.with_subjects(subjects))
    return sum(counts[:-1]) <= min(_MOST_FOUND_OUTER, _MOST_CELLS // len(data) // (1 + _MOST_SLOPES))


class _Fits:
    """Gaussian approximations to the smooth model of some rows, with one choice of subjects or another."""

    def __init__(self, scene: Scene, rows: Dataset) -> None:
        output = scene.output
        # Overdispersion, or a scatter that grows, would otherwise pass for a difference between subjects.
        free = {"overdispersed": True} if output.type in ("count", "proportion") else {}
        free |= {"noise_varies": True} if output.type == "regression" and output.noise is None else {}
        self._scene = scene.model_copy(
            update={"model": KINDS["smooth"](), "output": output.model_copy(update=free)}
        )
        self._rows = rows
        units = Units.of(self._scene, rows)
        self._basis = usual_basis(self._scene, units, rows)
        self._design = self._basis.design(units.inputs.to_scaled(rows.x))
        self._likelihood = likelihood_of(self._scene).given(self._scene, rows).explicit
        self._observed = Observations.of(self._likelihood, self._scene, rows)
        self._known: dict[tuple[Subjects, ...], Approximation] = {}
        self._codes_of: dict[tuple[str, ...], Floats] = {}

    def evidence(self, subjects: Sequence[Subjects]) -> float:
        """The log marginal likelihood."""
        return float(self._fit(tuple(subjects)).scores.sum())

    def with_slopes(self, subjects: list[Subjects], index: int) -> list[Subjects]:
        """With those of one column that the rows ask for, the most wanted first."""
        names = sorted(self._inputs_within(subjects[index]), key=lambda each: -each[0])[:_MOST_SLOPES]
        for _, name in names:
            vary = tuple(
                each for each in self._scene.names if each == name or each in (subjects[index].vary or ())
            )
            tried = [
                *subjects[:index],
                subjects[index].model_copy(update={"vary": vary}),
                *subjects[index + 1 :],
            ]
            if self.evidence(tried) > self.evidence(subjects) + thresholds.VARYING_LEAD:
                subjects = tried
        return subjects

    def shows_likeness(self, subjects: Subjects) -> bool:
        """Whether the residuals without subjects are at all alike within these, in level or a slope."""
        codes = self._codes(subjects)
        slopes = [score for score, _ in self._inputs_within(subjects)]
        return max([_likeness(codes, self._residuals), *slopes]) > _SCREEN

    def is_an_input(self, subjects: Subjects) -> bool:
        """Whether it only names the places of the rows, or the values of one input."""
        compact = self._rows.compact
        places = np.unique(compact, axis=0, return_inverse=True)[1]
        return any(_are_aliases(self._codes(subjects), each) for each in (places, *compact.T))

    def are_alike(self, first: Subjects, second: Subjects) -> bool:
        return _are_aliases(self._codes(first), self._codes(second))

    def divides(self, whole: Subjects, nested: Subjects) -> bool:
        """Whether labels recur in another column's, and would leave subjects of several rows if parted so."""
        before, after = (self._codes(each).max() + 1 for each in (whole, nested))
        return bool(1.5 * before <= after <= len(self._rows) / 2) and not self.is_an_input(nested)

    def _inputs_within(self, subjects: Subjects) -> Iterator[tuple[float, str]]:
        """Those that change within subjects, each with the score of the residuals' slopes along it."""
        codes = self._codes(subjects)
        for name in _slopes(self._scene):
            x = self._rows.compact[:, self._scene.names.index(name)]
            net = x - (np.bincount(codes, x) / np.bincount(codes))[codes]
            if net.std() > 0.1 * x.std():
                residuals = (
                    self._residuals - (np.bincount(codes, self._residuals) / np.bincount(codes))[codes]
                )
                yield _likeness(codes, residuals * net), name

    @cached_property
    def _residuals(self) -> Floats:
        sites = self._fit(()).sites
        return np.asarray(sites.slope / np.sqrt(sites.precision + 1e-12))

    def _codes(self, subjects: Subjects) -> Floats:
        if (key := tuple(subjects.columns)) not in self._codes_of:
            self._codes_of[key] = np.ravel(self._rows.with_subjects([subjects]).subjects)  # type: ignore[arg-type]
        return self._codes_of[key]

    def _fit(self, subjects: tuple[Subjects, ...]) -> Approximation:
        if subjects not in self._known:
            scene = self._scene.model_copy(update={"subjects": subjects})
            design = additive_subjects(scene, self._rows.with_subjects(subjects))
            own_count = self._likelihood.own_count(len(scene.features))
            self._known[subjects] = approximate(
                self._design, self._basis.prior, self._observed, own_count, design
            )
        return self._known[subjects]


def _likeness(codes: Floats, values: Floats) -> float:
    """The sum of the products of different rows of one subject, in its standard errors."""
    sums, squares, fourths = (np.bincount(codes, values**power) for power in (1, 2, 4))
    return float(np.sum(sums**2 - squares) / np.sqrt(2 * np.sum(squares**2 - fourths) + 1e-300))


def _are_aliases(first: Floats, second: Floats) -> bool:
    return len(np.unique(first + 1j * second)) == len(np.unique(first)) == len(np.unique(second))
