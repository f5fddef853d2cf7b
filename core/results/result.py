"""The state of a function's run: a snapshot while it lasts, and the result at its end."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..beliefs.words import describe
from ..checks.free_model import FreeComparison
from ..checks.leave_one_out import LeaveOneOut
from ..checks.priors import of_the_prior, parameters_at_limit
from ..checks.sampling import baseline_not_converged, not_converged
from ..checks.verdicts import Verdict
from ..compact.named import named_priors
from ..errors import InputError, at
from ..evaluation.report import Report, Trial, report, sweep, unfinished_trials
from ..findings import Code, Finding, WithFindings, gravest_first, worth_telling
from ..fitting.draws import Draws
from ..fitting.expert_weights import Weights, stated_weights
from ..fitting.methods import automatic
from ..fitting.model import Model, Tilts
from ..fitting.pooled_draws import PooledDraws
from ..fitting.posteriors import posterior
from ..fitting.residuals import fit_of
from ..fitting.stages import without_key
from ..likelihoods.base import spread_of
from ..notebook_display import WithDraws
from ..planning.assurance import Assurance, Parts, assurances, claim_of
from ..planning.places import Suggestion, suggested
from ..planning.studies import Design
from ..questions import sensitivity
from ..questions.answers import answer
from ..questions.next_question import NextQuestion, next_question
from ..questions.sensitivity import Variant
from ..scene import Scene
from ..scene.data import Sweep
from ..scene.fields import validate
from ..scene.passing_on import as_passed_on
from ..scene.places import Slice
from ..scene.plan import Goal, Plan
from ..scene.questions import for_each_group, held_inputs, outside, read_question
from ..steps import finished, meanwhile
from .subjects import subjects_summary
from .summary import Influence, sampler_summary

_SHARES = ("prior", "prior_without_beliefs", "posterior", "posterior_without_beliefs")
_UNSETTLED = Finding(Code.NOT_CONVERGED, "invalid", "The run has not settled, so do not rely on this.")


@dataclass(frozen=True, eq=False, repr=False)
class Result(WithDraws, WithFindings):
    """A function's prior and posterior, as `priorpad.run` gives them, or a snapshot of them on the way.

    With experts the prior mixes theirs by their stated weights, and the posterior by their updated ones.

    Attributes:
        prior: Its `Draws`.
        posterior: Its `Draws`, or None without data.
        converged: Whether the run is finished, and no finding is `invalid`.
        findings: What the checks have found, the gravest first.
        summary: All its figures, as JSON values.
        experts: Each expert's own result, by name.
    """

    model: Model
    free: Draws  # the prior with no belief imposed
    fitted: dict[str, Draws]
    late_prior: Callable[[], Draws]
    timing: dict[str, float]
    experts: dict[str, "Result"] = field(default_factory=dict)
    provisional: bool = False  # whether the rows have yet to choose the noise, and so start the run over
    adoption: Finding | None = None  # the note on the noise that they chose
    # The rest is filled in as the run goes, in this order.
    weights: Weights | None = None  # the experts', given the rows
    checked: bool = False  # whether the finished posterior has been held against the rows
    left_out: LeaveOneOut | None = None
    recorded: tuple[Finding, ...] = ()  # by the checks that take steps
    verdicts: tuple[Verdict, ...] = ()  # one for each belief
    comparison: FreeComparison | None = None
    report: Report | None = None
    trials: tuple[Trial, ...] = ()
    answering: tuple[tuple[float, Draws], ...] = ()  # under MAP: draws for questions, with their shares
    variants: tuple[Variant, ...] = ()  # fits with one assumption changed, as far as they have been made
    asked: Scene | None = None  # one that differs from the model's only in its questions and its plan

    @property
    def scene(self) -> Scene:
        """It leaves open what the user did. `model.scene` has the keys that were `adopted`."""
        scene = self.model.scene
        if self.asked is not None:
            scene = scene.model_copy(
                update={key: getattr(self.asked, key) for key in ("questions", "plan", "inputs")}
            )
        if not self.adopted:
            return scene
        return scene.model_copy(
            update={"output": scene.output.model_copy(update=dict.fromkeys(self.adopted))}
        )

    @property
    def adopted(self) -> dict[str, bool]:
        """The keys of `output` that the rows chose."""
        return dict(self.adoption.evidence["adopted"]) if self.adoption else {}

    @property
    def prior(self) -> Draws:
        """The prior's draws. Those of a large table are made at the first call."""
        return self.fitted.get("prior") or self.late_prior()

    @property
    def posterior(self) -> Draws | None:
        return self.fitted.get("posterior")

    @property
    def data_alone(self) -> Draws | None:
        """The posterior with no belief imposed."""
        return self.fitted.get("data_alone", self.posterior)

    @property
    def distributions(self) -> dict[str, Draws]:
        """The prior and the posterior, where the run has them."""
        return {name: self.fitted[name] for name in ("prior", "posterior") if name in self.fitted}

    @property
    def done(self) -> bool:
        return all(draws.done for draws in self.distributions.values())

    @property
    def showable(self) -> bool:
        """Whether there are samples of the distribution on the screen, which is the first to be sampled."""
        ready = [draws.ready for draws in self.distributions.values() if draws.method != "exact"]
        return any(ready) or not ready

    @property
    def stage(self) -> object:
        """It changes whenever there is news that a viewer should not wait for."""
        phases = [(draws.phase, draws.usable) for draws in self.fitted.values()]
        return self.checked, self.verdicts, self.comparison, self.report, phases

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        held = {self.free, *self.fitted.values(), *([self.comparison.free] if self.comparison else [])}
        held |= {draws for _, draws in self.answering}
        held |= {draws for each in self.variants for _, draws in each.parts}
        of_experts = sum(own.nbytes for own in self.experts.values())
        return self.model.nbytes + sum(draws.nbytes for draws in held) + of_experts

    # Whether to trust it

    @cached_property
    def findings(self) -> list[Finding]:
        """What may be wrong and what to try, the gravest first."""
        found = [each for name, draws in self.distributions.items() for each in not_converged(name, draws)]
        found += self.weights.findings() if self.weights else ()
        found += self.model.findings
        found += [self.adoption] if self.adoption else []
        if not self.experts:
            found += of_the_prior(self.prior) if "prior" in self.fitted else []
            found += parameters_at_limit(self.distributions)
            found += baseline_not_converged(self.fitted["data_alone"]) if "data_alone" in self.fitted else []
        found += [*self.recorded, *unfinished_trials(self.trials, self.scene)]
        for question in self.scene.questions or ():
            found += [replace(each, text=f"{question}: {each.text}") for each in self._on_ranges(question)]
        return gravest_first([*worth_telling(found), *self._of_the_experts()])

    @property
    def converged(self) -> bool:
        """Whether it is finished, and no finding voids it."""
        return all(draws.converged for draws in self.distributions.values()) and self.valid

    def _of_the_experts(self) -> Iterator[Finding]:
        for name, own in self.experts.items():
            # The pool has no draws from the posterior of an expert whom the rows rule out.
            counts = self.weights is None or self.weights.shares[name] > 0
            for each in own.findings:
                if each not in self.model.findings and (
                    counts or each.evidence.get("distribution") != "posterior"
                ):
                    yield replace(
                        each, text=f"{name}: {each.text}", evidence={**each.evidence, "expert": name}
                    )

    # The experts

    @property
    def expert_weights(self) -> list[dict[str, Any]]:
        """Each one's `name`, stated `weight` and `posterior_weight`, which is None until there is one."""
        return [
            {"name": name, "weight": share, "posterior_weight": self.weights and self.weights.shares[name]}
            for name, share in stated_weights(self.scene).items()
        ]

    @property
    def heaviest(self) -> str:
        """The expert who counts for most, or "" if there are none."""
        weights = self.weights.shares if self.weights else stated_weights(self.scene)
        return max(weights, key=weights.__getitem__, default="")

    def run_of(self, index: int) -> "Result":
        """Where a belief is judged: in its expert's run, the heaviest's if all share it, or else this."""
        return self.experts.get(self.scene.beliefs[index].expert or self.heaviest, self)

    # The beliefs

    @property
    def tilts(self) -> Tilts:
        return self.prior.tilts if "prior" in self.fitted else None

    def tilt(self, index: int) -> float | None:
        """The calibrated tilt of belief `index`. None if it has no odds, or is not calibrated yet."""
        own = self.experts.get(self.scene.beliefs[index].expert or "", self)
        return (own.tilts or {}).get(index)

    def share(self, name: str, index: int) -> float | None:
        """How often a belief visibly holds: in its expert's draws, or in the pool if all share it.

        Args:
            name: "prior" or "posterior", perhaps with "_without_beliefs".
            index: The belief's.

        Returns:
            None where there are no draws to rely on.
        """
        own = self.experts.get(self.scene.beliefs[index].expert or "", self)
        alone = own.data_alone if own.data_alone and own.data_alone.converged else None
        prior = own.fitted.get("prior")
        draws = dict(zip(_SHARES, [prior, prior and own.free, own.posterior, alone], strict=True))[name]
        return draws.holding[index] if draws and draws.ready else None

    @cached_property
    def influences(self) -> list[Influence | None]:
        """What each belief does to the posterior, once it is judged, given a converged fit without it."""
        found = []
        for index, belief in enumerate(self.scene.beliefs):
            own = self.run_of(index)
            is_alone = belief.imposed and sum(each.imposed for each in own.scene.beliefs) == 1
            without = own.fitted.get("data_alone" if is_alone else without_key(index))
            found.append(
                Influence.of(own.posterior, without, contradicted=self.verdicts[index].name == "contradicted")
                if self.verdicts and own.posterior and without and without.converged
                else None
            )
        return found

    # Questions

    def ask(self, question: str) -> dict[str, Any]:
        """What the prior and the posterior say to a question such as "response at 200 above 60".

        Under MAP the first question waits for draws of the posterior.

        Args:
            question: In the scene's own names. Others are "response at 200", "dose where response is 50"
                "ED50", "dose where response is highest", "response at 200 minus response at 0" and "top".

        Returns:
            By distribution: `quantiles` or a `probability`, and `held` with the values of the inputs that the
            question left out. If a category is among those, `by` names it, and `groups` has the answer for
            each `label`. One that is not to be relied on has `findings`, and their texts as a `note`.
        """
        read_question(question, self.scene)  # a slip should not wait for the draws
        return (self._with_answers if self.cannot_answer else self).answers_so_far(question)

    def answers_so_far(self, question: str) -> dict[str, Any]:
        """As `ask`, from the draws that there are."""
        read = read_question(question, self.scene)
        by, groups = for_each_group(question, self.scene) or (None, {})
        mixtures: dict[str, Sequence[tuple[float, Draws]]] = {
            name: [(1.0, draws)]
            for name, draws in self.distributions.items()
            if draws.ready and draws.method != "map"
        }
        mixtures |= {"posterior": self.answering} if self.answering else {}
        answers = {name: answer(parts, read) for name, parts in mixtures.items()}
        for name, parts in mixtures.items() if by else ():
            each = [{"label": label, **answer(parts, own)} for label, own in groups.items()]
            answers[name] |= {"by": by, "groups": each}
        caveats = outside(read, self.scene)
        if self.done and not (self.converged and all(draws.converged for _, draws in self.answering)):
            caveats.append(_UNSETTLED)
        caveats += self._on_ranges(question)
        more: dict[str, Any] = {"held": held_inputs(question, self.scene)}
        if caveats:
            more["findings"] = [each.to_dict() for each in caveats]
            more["note"] = " ".join(each.text for each in caveats)
        return {name: found | more for name, found in answers.items()}

    @property
    def cannot_answer(self) -> bool:
        """Whether its posterior is one best fit, and has no draws beside it yet."""
        return self.model.method == "map" and bool(self.posterior) and self.done and not self.answering

    def answerable(self) -> Generator[None, None, dict[str, Any]]:
        """Where it `cannot_answer`: fits the scene by the automatic method too. It yields between steps.

        Returns:
            The fields that change.
        """
        if not self.experts:
            method = automatic(self.scene, len(self.model.data)).method
            return {"answering": ((1.0, (yield from posterior(self.model, method, self.tilts).steps())),)}
        assert self.weights is not None
        experts = dict(self.experts)
        parts = []
        for name, share in self.weights.shares.items():
            if share * self.scene.inference.draws >= 0.5:
                experts[name] = replace(experts[name], **(yield from experts[name].answerable()))
                parts.append((share, experts[name].answering[0][1]))
        return {"experts": experts, "answering": tuple(parts)}

    @cached_property
    def _with_answers(self) -> "Result":
        return replace(self, **finished(self.answerable()))

    # What an answer hangs on

    def sensitivity(self, question: str) -> pd.DataFrame:
        """The answer as stated, without beliefs, without each, under each expert, and with wider ranges.

        The first call fits those variants, and later ones put any question to them at once.

        Args:
            question: As for `ask`. It is put to the posterior, or without rows to the prior.

        Returns:
            A row for each `variant`, with its `probability`, or else its `median` and the `low` and `high`
            end of its middle 90%, and whether its fit `converged`. `attrs["sentence"]` says what the
            answer hangs on.
        """
        read_question(question, self.scene)
        if not self.done:
            raise InputError("sensitivity needs a finished run.")
        rows, sentence = self._varied.sensitivity_so_far(question)
        table = pd.DataFrame(rows)
        table.attrs["sentence"] = sentence
        return table

    def sensitivity_so_far(self, question: str) -> tuple[list[dict[str, Any]], str]:
        """The rows and the sentence of `sensitivity`, from the variants that there are."""
        experts = [
            own._as_variant._replace(kind="expert", name=f"under {name}")
            for name, own in self.experts.items()
            if len(self.experts) > 1 and not own.cannot_answer
        ]
        wider = [each for each in self.variants if each.kind == "ranges"]
        variants = [
            self._as_variant,
            *(each for each in self.variants if each.kind != "ranges"),
            *experts,
            *wider,
        ]
        rows = sensitivity.rows_of(variants, read_question(question, self.scene))
        return rows, sensitivity.hangs_on(variants, rows)

    def varying(self, *, everything: bool) -> Iterator["Result"]:
        """Snapshots, in short steps, as the variants are fitted: `everything`, or only wider ranges."""
        yield (result := self)
        if self.cannot_answer:
            result = replace(self, **(yield from meanwhile(self.answerable(), self)))
        scene = self.model.scene
        changes = [
            *filter(None, [sensitivity.widened(scene)]),
            *(sensitivity.left_out(scene) if everything else ()),
        ]
        for change in [each for each in changes if each.name not in {known.name for known in self.variants}]:
            if found := (yield from meanwhile(sensitivity.fitted(self.model, change), result)):
                result = replace(result, variants=(*result.variants, found))
        yield result

    @cached_property
    def _varied(self) -> "Result":
        *_, last = self.varying(everything=True)
        return last

    @property
    def _as_variant(self) -> Variant:
        parts = self.answering or ((1.0, self.posterior or self.prior),)
        return Variant("stated", "as stated", parts, all(draws.converged for _, draws in parts))

    def _on_ranges(self, question: str) -> list[Finding]:
        wider = next((each for each in self.variants if each.kind == "ranges"), None)
        return (
            sensitivity.hanging_on_ranges(self._as_variant, wider, read_question(question, self.scene))
            if wider
            else []
        )

    # The next study

    def plan(
        self,
        at: Any = None,
        sizes: Any = None,
        success: str | None = None,
        certainty: float = 0.975,
        **more: Any,
    ) -> pd.DataFrame:
        """How likely a new study is to succeed, by its size. With no arguments it is the scene's `plan`.

        Args:
            at: Its places, as `predict` takes them. A column of trials or exposure gives those of each row.
            sizes: Its numbers of rows, which are split evenly over the places.
            success: A question with a probability for its answer, such as "y at 5 minus y at 0 above 0".
            certainty: What the study's own rows, without beliefs, have to give that.
            **more: `shares` for an uneven split, `noise` where the scene has none, and `given="prior"` to
                leave the present rows out of what is believed.

        Returns:
            A row for each `size`, with its `assurance`, the Monte Carlo `se` of that, and `false_success`.
            A few experts have columns of their own. `attrs["sentence"]` reads it out.
        """
        if at is None:
            if self.scene.plan is None:
                raise InputError("at: give the study's places, as the scene has no plan.")
            return self.assurance.table
        stated = {"sizes": sizes, "success": success, "certainty": certainty, **more}
        for key in ("sizes", "shares"):
            stated[key] = None if stated.get(key) is None else np.ravel(stated[key]).tolist()
        goal = validate(Goal, {key: value for key, value in stated.items() if value is not None})
        sites = (self.posterior or self.prior).sites(at, goal.per_row)
        *_, last = self._assurances(Design.of(self.scene, sites, goal), goal)
        return last.table

    @property
    def assurance(self) -> Assurance:
        """Of the scene's plan."""
        assert self.scene.plan is not None
        *_, last = self.planning(self.scene.plan)
        return last

    def planning(self, plan: Plan) -> Iterator[Assurance]:
        """Snapshots of a plan's assurance, in short steps."""
        return self._assurances(Design.planned(self.scene, plan), plan.goal)

    def suggest_places(self, question: str | None = None, size: int = 100, **more: Any) -> pd.DataFrame:
        """The places and shares of a new study that narrow an answer most.

        Args:
            question: As for `ask`. Left out, all of a formula's parameters are to be narrow.
            size: The study's number of rows. With few, the model's own prior counts for more.
            **more: `noise` and `given`, as for `plan`.

        Returns:
            A row for each place, with its inputs and its `share`. `attrs["narrowing"]` is the gain over even
            spacing, as a share of the interval's width, and `attrs["sentence"]` reads it out.
        """
        return self.suggestion(question, validate(Goal, {"sizes": [size], **more})).table

    def suggestion(self, question: str | None, goal: Goal, cut: Slice | None = None) -> Suggestion:
        """As `suggest_places`, along the first input of a slice."""
        scene = self.scene
        read = read_question(question, scene) if question else None
        parts = self._believed(goal)
        draws = PooledDraws.of(self.model, dict(parts)) if len(parts) > 1 else next(iter(parts.values()))[1]
        cut = cut or (Slice.of(scene) if scene.numeric_names else None)
        return suggested(draws, self._scatter, read, goal, cut)

    def _assurances(self, design: Design, goal: Goal) -> Iterator[Assurance]:
        claim = claim_of(goal, self.scene)
        return assurances(self._believed(goal), self._scatter, design, goal, claim)

    def _believed(self, goal: Goal) -> Parts:
        if not self.done:
            raise InputError("a study is planned from a finished run.")
        if goal.given == "posterior" and self.posterior is None:
            raise InputError("given: there is no posterior without rows.")
        if goal.given == "prior" or self.posterior is None:
            shares = stated_weights(self.scene)
            return {name: (shares[name], own.prior) for name, own in self.experts.items()} or {
                "": (1.0, self.prior)
            }
        shares = self.weights.shares if self.weights else {}
        counted = {name: (share, self.experts[name]._scatter) for name, share in shares.items() if share}
        return counted or {"": (1.0, self._scatter)}

    @property
    def _scatter(self) -> Draws:
        """The draws that know most about the noise."""
        if self.experts:
            return self.experts[self.heaviest]._scatter
        return (self._with_answers if self.cannot_answer else self)._as_variant.parts[0][1]

    @property
    def ask_next(self) -> NextQuestion | None:
        """The question whose answer would narrow the finished prior most, on one or two numeric inputs."""
        prior = self.fitted.get("prior")
        return next_question(prior) if prior and prior.done and self.scene.sketchable else None

    # The report

    def evaluated(self, sweep: Mapping[str, Any] | None = None) -> "Result":
        """The result with its `report`, so that `summary` has scores, effects, importances and groups.

        Args:
            sweep: The keys of `evaluation.sweep`, to make that sweep too. `{}` gives the usual one.

        Returns:
            A new result. This one stays as it is.

        Raises:
            InputError: There are no rows, or the run has not finished.
        """
        if sweep is None:
            return self._evaluated
        with at("sweep"):
            plan = validate(Sweep, sweep)
        *_, last = replace(self._evaluated, trials=()).evaluating(plan)
        return last

    @cached_property
    def _evaluated(self) -> "Result":
        *_, last = self.evaluating()
        return last

    def evaluating(self, plan: Sweep | None = None) -> Iterator["Result"]:
        """Snapshots on the way to `evaluated`, in short steps. The `plan` is by default the scene's."""
        if self.posterior is None or self.data_alone is None or not self.done:
            raise InputError("a report needs a finished fit to some rows.")
        yield (result := self)
        imposing = [self.run_of(index).fitted["posterior"] for index in range(len(self.scene.beliefs))]
        for found in () if self.report else report(self.posterior, self.data_alone, imposing, self.verdicts):
            yield (result := replace(result, report=found) if found else result)
        swept = self.experts.get(self.heaviest, self).model
        plan = plan or (self.scene.evaluation.sweep if self.scene.evaluation else None)
        for trial in sweep(swept, plan) if plan and swept.has_beliefs and not self.trials else ():
            if trial is not None:
                trial.figures |= {"expert": self.heaviest} if self.experts else {}
                result = replace(result, trials=(*result.trials, trial))
            yield result

    # The summary

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Plain JSON values. Only `timing` varies between identical runs."""
        scene = self.scene
        main = self.posterior or self.prior
        summary = {
            **self._outline(),
            "warnings": self.warnings,
            "findings": [finding.to_dict() for finding in self.findings],
            "model": scene.model.name,
            "terms": main.model.family.chosen_terms(scene),
            "rows": len(self.model.data),
            "rows_dropped": self.model.data.dropped,
            "method": main.method,
            "method_reason": self.model.method_reason,
            "chains": 1 if main.method in ("map", "vi") else scene.inference.chains,
            **{"noise": None, "wiggle": None} | self._scales(),
            "subjects": subjects_summary(main),
            "fit": self.fit_figures,
            "named_priors": self.named_priors,
            "comparison": self.comparison and self.comparison.summary,
            "beliefs": [self._belief(index) for index in range(len(scene.beliefs))],
            "scene": as_passed_on(scene, reads_file=False).to_dict(),
            "timing": {name: round(seconds, 3) for name, seconds in self.timing.items()},
        }
        if self.experts:
            summary["experts"] = [own | self.experts[own["name"]]._outline() for own in self.expert_weights]
        if self.report:
            summary |= self.report.summary | {"sweep": [trial.figures for trial in self.trials]}
        return summary

    @property
    def fit_figures(self) -> dict[str, Any] | None:
        """The summary's `fit`."""
        if self.left_out is None or self.posterior is None:
            return None
        faults = [each for each in self.findings if each.brief]
        return self.left_out.summary | {
            "reliable": self.posterior.converged and not self.left_out.doubtful.any(),
            "adopted": self.adopted,
            "suggested": faults[0].evidence.get("suggested", {}) if faults else {},
            "finding": faults[0].brief if faults else None,
        }

    @property
    def named_priors(self) -> dict[str, Any] | None:
        """Ordinary distributions for the declared parameters, once the prior is complete, with a `text`."""
        prior = self.fitted.get("prior")
        if not (prior and prior.done and self.model.family.priors):
            return None
        if not self.experts:
            return named_priors(prior).summary
        # A pool of them is no ordinary distribution.
        own = {name: named_priors(run.prior).summary for name, run in self.experts.items()}
        shares = stated_weights(self.scene)
        texts = [f"{name}, weight {shares[name]:.0%}:\n{each['text']}" for name, each in own.items()]
        return {"experts": own, "text": "\n".join(texts)}

    def _outline(self) -> dict[str, Any]:
        """What the summary has of each expert too."""
        parameters = {
            name: {column: spread_of(values.to_numpy()) for column, values in draws.parameters.items()}
            for name, draws in self.distributions.items()
            if draws.ready and self.model.parameter_names
        }
        questions = self.scene.questions or ()
        return {
            "converged": self.converged,
            **{name: sampler_summary(self.fitted.get(name)) for name in ("prior", "posterior")},
            "answers": [{"question": text, **self.answers_so_far(text)} for text in questions],
            "parameters": parameters if self.model.parameter_names else None,
            "ask_next": self.ask_next and self.ask_next.summary,
        }

    def _scales(self) -> dict[str, Any]:
        """The noise and the hyperparameters."""
        if self.posterior is None:
            return {}
        functions = self.posterior.functions
        fit = fit_of(self.model, functions.subset(2_000 if self.scene.sketchable else 128))
        named = self.model.family.named(functions.weights, "hyperparameter")
        return {"noise": self.model.likelihood.noise_summary(fit)} | {
            name: spread_of(values) for name, values in named.items()
        }

    def _belief(self, index: int) -> dict[str, Any]:
        belief = self.scene.beliefs[index]
        influence = self.influences[index]
        summary = {
            "id": belief.id,
            "words": describe(belief, self.scene),
            "enabled": belief.enabled,
            "holds": {name: self.share(name, index) for name in _SHARES},
            "learned": self.model.fields[index].facts,
            "probability": belief.probability,
            "tilt": self.tilt(index),
            "influence": influence and influence._asdict(),
        }
        if self.verdicts:
            summary["verdict"], summary["no_evidence"] = self.verdicts[index]
        if self.report:
            summary["network"], summary["without_beliefs"] = (s.summary for s in self.report.standings[index])
        return summary
