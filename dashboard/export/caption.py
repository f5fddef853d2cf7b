"""A caption: what is drawn, what was believed, how it was computed, and whether to trust it."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version

from priorpad.core import limits
from priorpad.core.beliefs.words import describe
from priorpad.core.editing.simulator_text import prior_text
from priorpad.core.evaluation.report import sweep_method
from priorpad.core.evaluation.scores import LAPLACE_NOTE
from priorpad.core.findings import finding_lines
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.methods import NAMES
from priorpad.core.fitting.pooled_draws import PooledDraws
from priorpad.core.models.kind import model_kind
from priorpad.core.planning.assurance import plan_in_words
from priorpad.core.results.summary import figures, fit_lines, weight_lines
from priorpad.core.scene import AnyScene, Belief, Dataset, Scene
from priorpad.core.subjects.words import subjects_in_words
from priorpad.core.wording import counted, plural, rounded

from ..plots.answers import letter_of
from ..plots.romc.view import method_name
from ..session.simulator_editor import SimulatorEditor
from .panels import FigurePanel, last_question

# By the layer that they explain.
_MEANINGS = {
    "median": "Thick lines are medians, and thin lines single draws.",
    "middle 90%": "Bands are pointwise 90% intervals of the function, without noise.",
    "90% of new data": "The outer band holds 90% of new observations, noise included.",
    "90% of new subjects": "The outer band holds 90% of new subjects' curves, without noise.",
    "subjects": "Faint lines join the rows of one subject, and the curves are those of the typical subject.",
    "one subject": "The long dashes and their band are the curve of the subject whose rows are ringed.",
    "false success": "Bars are two Monte Carlo errors, and false success is that of a level curve.",
    "answers": "Diamonds and their bars are the median and 90% interval of each lettered question.",
    "each expert's median": "Each faint line is one expert's median.",
    "best fit (MAP)": "The line is the single best fit, which has no band.",
    "sampled decision boundaries": "Thin lines are the decision boundaries of single draws.",
    "as declared": "Small panels show the parameters, with dotted lines for their priors before the beliefs.",
    "99% by chance": "A right sampler leaves each bar within the band 99 times in 100.",
    "gallery": "The small maps are single draws.",
    "50% and 90%": "Outlines hold 50% and 90% of the posterior.",
    "box": "Each box covers one seed's acceptance region, or a piece of it.",
    "ellipsoid": "Each ellipse is the shadow of one seed's acceptance region.",
    "a seed's interval": "Each interval covers one seed's acceptance region, or a piece of it.",
}
_SUBJECTS = {
    "simulated": "Data sets simulated from the prior for {}",
    "convergence": "Convergence of the fit of {}",
    "check": "Leave-one-out residuals, and data sets simulated from the posterior, for {}",
    "sensitivity": "An answer under variants of the scene, for {}",
    "plan": "Assurance of a new study of {}",
    "comparison": "The model's posterior beside that of the smooth model without beliefs, for {}",
    "epsilon": "The seeds' least distances, counted on a square-root scale, for {}",
    "observation": "The observation on the prior's predictions, for {}",
    "ranks": "Simulation-based calibration: each true value's rank in its own posterior, for {}",
    "rejection": "The first draws of rejection ABC by their distance, and all that it keeps, for {}",
    "graph": "The graph of the simulator for {}",
    "fit": "Errors of the fit of {}",
    "effects": "Each input's effect on the mean prediction, for {}",
    "beliefs": "How far the beliefs hold in the fit of {}",
    "importance": "Each input's importance in the fit of {}",
    "sweep": "Fits at several strengths of belief, for {}",
    "slices": "Prior of {}, along each input with the others at the middle of their ranges",
    "predictions": "Predictions for single rows, from the fit of {}",
    "groups": "Gaps between groups in the fit of {}",
}


def caption(panels: Sequence[FigurePanel]) -> str:
    """What each panel shows. Then, once for all: what they have in common, the marks, and the sampling."""
    own = [list(_sentences(panel)) for panel in panels]
    common = [text for text in own[0][1:] if all(text in each for each in own)] if len(own) > 1 else []
    parts = []
    for panel, sentences in zip(panels, own, strict=True):
        parts += [f"({panel.letter})"] * bool(panel.letter)
        parts += [f"{panel.pin.title.rstrip('.')}."] if panel.pin.title else []
        parts += [text for text in sentences if text not in common]
    parts += ["The following holds for all panels.", *common] * bool(common)
    layers = {mark.layer_name for panel in panels for mark in panel.plot.marks}
    parts += [text for layer, text in _MEANINGS.items() if layer in layers]
    seeds = [str(each) for each in dict.fromkeys(panel.editor.scene.seed for panel in panels)]
    made = f"Computed with priorpad {version('priorpad')}, {plural('seed', len(seeds))} {_listed(seeds)}."
    return " ".join([*parts, *_sampling(panels), made])


def _sampling(panels: Sequence[FigurePanel]) -> Iterator[str]:
    """One sentence for all chains that have converged, and one for each other way of drawing."""
    shown = [(panel, name, draws) for panel in panels for name, draws in _distributions(panel)]
    sound = []
    for panel, name, draws in shown:
        where = f" in ({panel.letter})" * bool(panel.letter)
        found = draws.mixed or draws.diagnostics if isinstance(draws, PooledDraws) else draws.diagnostics
        if not draws.converged:
            yield f"The {name}{where} has NOT CONVERGED ({', '.join(figures(draws)[:3])})."
        elif draws.method == "hmc" and found:
            sound.append(found)
        elif draws.method != "exact":
            yield f"The {name}{where} was found by {NAMES[draws.method]}, which converged."
    if sound:
        most, least = ("at most ", "at least ") if len(sound) > 1 else ("", "")
        rhat = max(each.rhat for each in sound)
        ess = min(each.ess for each in sound)
        checks = f"R-hat {most}{rhat:.3f}, effective sample size {least}{ess:,.0f}"
        yield f"Hamiltonian Monte Carlo converged ({checks})."


def _distributions(panel: FigurePanel) -> Iterator[tuple[str, Draws]]:
    """Those that it shows, and any other that has not converged."""
    if isinstance(panel.editor, SimulatorEditor) or panel.plot_name == "sweep":
        return
    usual = ("posterior",) if len(panel.editor.model.data) else ("prior",)
    wanted = (
        ("prior",) if panel.plot_name == "simulated" else panel.pad.view.distributions if panel.pad else usual
    )
    yield from (
        each for each in panel.result.distributions.items() if each[0] in wanted or not each[1].converged
    )


def doubts(panels: Sequence[FigurePanel]) -> list[str]:
    """A warning for each panel whose run has not converged."""
    return [
        f"{f'Panel {panel.letter}' if panel.letter else 'The run'} has not converged, so the figure may "
        f"mislead. " + " ".join(panel.result.warnings[:1])
        for panel in panels
        if not panel.result.converged
    ]


def _sentences(panel: FigurePanel) -> Iterator[str]:
    scene = panel.editor.scene
    yield _subject(panel)
    if panel.pad and len(panel.pad.model.data) > limits.SKETCH_ROWS:
        yield f"The points are {limits.SKETCH_ROWS:,} of the rows, chosen at random."
    if panel.plot_name in ("effects", "predictions") and panel.result.model.method == "map":
        yield LAPLACE_NOTE
    posterior = panel.result.posterior if isinstance(scene, Scene) else None
    yield _beliefs(scene, posterior.stiffened if posterior else {})
    yield from _of_function(panel, scene) if isinstance(scene, Scene) else _of_simulator(panel)
    if panel.plot_name != "ranks":  # whose verdict is its finding
        yield from finding_lines(panel.result.findings)


def _subject(panel: FigurePanel) -> str:
    editor = panel.editor
    scene = panel.editor.scene
    if isinstance(editor, SimulatorEditor):
        topic = _listed(scene.parameter_names)
        usual = "Posterior of {}"
    else:
        topic = f"{scene.subject} against {_listed(scene.names)}"
        usual = ""
        if panel.pad:
            cut = panel.pad.cut
            topic = f"{scene.subject} against {_listed(cut.along)}" + (
                f" for each {cut.by}" if cut.by else ""
            )
            topic += f", at {cut.held_in_words}" if cut.held_in_words else ""
            shown = panel.pad.view.distributions[: 1 if panel.plot_name == "gallery" else None]
            usual = " and ".join(shown).capitalize() + " of {}"
        if usual != "Prior of {}" and panel.plot_name != "simulated":
            topic += _given(editor.model.data)
    return _SUBJECTS.get(panel.plot_name, usual).format(topic) + "."


def _given(data: Dataset) -> str:
    if not len(data):
        return ""
    text = f", given {counted(len(data), 'data row')}"
    return f"{text}, with {len(data.held_out):,} more held out" if len(data.held_out) else text


def _listed(names: Sequence[str]) -> str:
    if len(names) > 5:
        return f"{len(names)} variables"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _strength(belief: Belief, stiffened: Belief | None) -> str:
    if stiffened:
        return f" (penalty weight {rounded(stiffened.strength or 0, 6)}, raised against the rows)"
    return (
        "" if belief.probability or belief.firm else f" (penalty weight {rounded(belief.strength or 0, 6)})"
    )


def _beliefs(scene: AnyScene, stiffened: dict[int, Belief]) -> str:
    said = [
        f"({index + 1}) {describe(belief, scene)}{_strength(belief, stiffened.get(index))}"
        for index, belief in enumerate(scene.beliefs)
        if belief.imposed
    ]
    if isinstance(scene, Scene) and scene.has_a_crowd:
        return f"The beliefs are {len(said)} statements by {len(scene.experts or ())} experts."
    return f"The prior holds that {'; '.join(said)}." if said else "No beliefs are imposed."


def _model(scene: Scene) -> str:
    priors = ", ".join(f"{each.name} ~ {prior_text(each)}" for each in scene.parameters)
    return model_kind(scene).caption + (f", with {priors} before the beliefs." if priors else ".")


def _of_function(panel: FigurePanel, scene: Scene) -> Iterator[str]:
    yield _model(panel.result.scene)  # which the rows may have chosen
    summary = panel.result.summary
    if "experts" in summary and not scene.has_a_crowd:
        yield f"Experts: {'; '.join(weight_lines(summary['experts']))}."
    if summary["wiggle"] is not None:
        yield f"Its wiggle is inferred, with a median of {rounded(summary['wiggle']['median'], 2)}."
    editor = panel.editor
    if len(editor.model.data) and not scene.classifies:
        yield f"The rows are modelled with {panel.result.model.likelihood.words}."
    if len(editor.model.data):
        yield from (
            f"There are {words}." for words in subjects_in_words(panel.result.scene, editor.model.data)
        )
    if any(mark.layer == "answers" for mark in panel.plot.marks):
        asked = [f"({letter_of(index)}) {text}" for index, text in enumerate(scene.questions or ())]
        yield f"The {'questions are' if len(asked) > 1 else 'question is'} {'; '.join(asked)}."
    if panel.plot_name == "sensitivity":
        yield panel.result.sensitivity(last_question(panel.editor)).attrs["sentence"]
    if panel.plot_name == "plan" and scene.plan:
        yield plan_in_words(scene, scene.plan)
    if panel.plot_name == "check":
        yield from fit_lines(summary["fit"])
    # A better network is reported as a finding.
    if panel.plot_name == "comparison" and summary["comparison"]["better"] != "network":
        yield summary["comparison"]["text"]
    if panel.plot_name in ("sweep", "groups") and summary["sweep"]:
        yield sweep_method(summary["sweep"])
    if panel.plot_name == "sweep":  # which shows nothing of the posterior
        unfinished = sum(not trial["converged"] for trial in summary["sweep"])
        yield f"{unfinished} of them HAVE NOT CONVERGED." if unfinished else "All converged."


def _of_simulator(panel: FigurePanel) -> Iterator[str]:
    run = panel.result
    if panel.plot_name == "ranks":
        yield run.verdict
        return
    scales = _listed([rounded(each) for each in run.distance.distinct_scales[:8]])
    more = " and so on" if len(run.distance.distinct_scales) > 8 else ""
    scaled = f" in units of {scales}{more}" if run.scene.inference.is_scaled else ""
    corrected = ", corrected for," if run.narrowed or run.is_adjusted else ","
    kept = f"{run.accepted:,} of {run.seed_count:,} seeds kept"
    matching = (
        ", with" if run.is_learned else f" at ε = {rounded(run.epsilon or 0)}{scaled}{corrected} with {kept},"
    )
    yield (
        f"The sampler was {method_name(run)}{matching} {run.simulator_calls:,} simulator calls "
        f"and {run.ess:,.0f} effective samples, and it "
        f"{'converged' if run.converged else 'has NOT CONVERGED'}."
    )
