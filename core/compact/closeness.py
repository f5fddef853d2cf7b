"""How close a compact prior is to the full one, counted on fresh draws."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import thresholds
from ..arrays import Floats
from ..beliefs.words import describe
from ..fitting.draws import Draws
from ..wording import rounded
from .matching import Aims, even_normals
from .protocol import Compact

_DRAWS = 8_192
_FRESH_SEED = 1_000


@dataclass(frozen=True, eq=False)
class Closeness:
    aims: Aims
    achieved: Floats  # for each imposed belief
    holding: list[float]  # the same in the full prior, for each of the scene's beliefs
    converged: bool  # the full prior
    band_error: float  # the largest, of the 5%, 50% and 95% curves at the probes, as beliefs state values
    band_miss: float  # the same as a share of the full prior's widest 90% band
    width_ratio: float  # of its mean 90% band to the full prior's
    undefined: float  # the share of its draws
    quantiles: Floats  # of its parameters, as in `aims`

    @classmethod
    def of(cls, compact: Compact, prior: Draws, aims: Aims) -> "Closeness":
        model = prior.model
        latents = compact.latents(even_normals(_DRAWS, compact.size, _FRESH_SEED))
        curves = compact.curves(latents)
        own, full = (
            model.likelihood.expected(each.values(model.probes)) for each in (curves, prior.functions)
        )
        defined = np.isfinite(own).all(axis=1)
        band, full_band = (np.quantile(each, [0.05, 0.5, 0.95], axis=0) for each in (own[defined], full))
        ratio = np.ptp(band, axis=0).mean() / (np.ptp(full_band, axis=0).mean() or 1)
        error = float(np.abs(band - full_band).max())
        achieved = aims.held(curves).mean(axis=0)
        miss = error / (float(np.ptp(full_band, axis=0).max()) or 1)
        undefined = float(1 - defined.mean())
        quantiles = np.quantile(aims.parameters(latents), [0.05, 0.5, 0.95], axis=0)
        return cls(
            aims, achieved, prior.holding, prior.converged, error, miss, float(ratio), undefined, quantiles
        )

    @property
    def widths(self) -> Floats:
        """Of each parameter's 90% interval, as a share of the full prior's."""
        return np.asarray(np.ptp(self.quantiles, axis=0) / self._full_widths)

    @property
    def interval_miss(self) -> float:
        """The largest error in the width or an end of those intervals, as such a share."""
        ends = (self.quantiles - self.aims.quantiles)[[0, -1]] / self._full_widths
        return float(np.abs([*ends, self.widths - 1]).max(initial=0))

    @property
    def _full_widths(self) -> Floats:
        return np.asarray(np.maximum(np.ptp(self.aims.quantiles, axis=0), 1e-300))

    @property
    def largest_miss(self) -> float:
        return float(np.abs(self.aims.misses(self.achieved)).max(initial=0))

    def missed(self, tolerance: float) -> list[int]:
        """The beliefs, by index, whose odds it misses by more than this, or that are firm and often fail."""
        scene = self.aims.model.scene
        return [
            index
            for index, share, firm in zip(self.aims.beliefs, self.achieved, self.aims.firm, strict=True)
            if (firm and share < thresholds.FIRM_SHARE)
            or abs((scene.beliefs[index].probability or share) - share) > tolerance
        ]

    @property
    def beliefs(self) -> list[dict[str, Any]]:
        scene = self.aims.model.scene
        return [
            {
                "belief": index + 1,
                "words": describe(scene.beliefs[index], scene),
                "stated": scene.beliefs[index].probability,
                "achieved": float(share),
                "full_prior": self.holding[index],
            }
            for index, share in zip(self.aims.beliefs, self.achieved, strict=True)
        ]

    def lines(self, tolerance: float) -> Iterator[str]:
        missed = self.missed(tolerance)
        for each in self.beliefs:
            aim = (
                f"{100 * each['stated']:.4g}% stated"
                if each["stated"]
                else f"{each['full_prior']:.0%} in the full prior"
            )
            verdict = " THIS IS MISSED." if each["belief"] - 1 in missed else ""
            words = each["words"].rpartition(", ")[0] if each["stated"] else each["words"]
            share = f"{each['achieved']:.0%} of draws"
            yield f"Belief {each['belief']} ({words}) holds in {share}, against {aim}.{verdict}"
        scene = self.aims.model.scene
        unit = "" if scene.predicts_chance or not scene.output.unit else f" {scene.output.unit}"
        yield (
            f"The 5%, 50% and 95% curves lie within {rounded(self.band_error, 2)}{unit} of the full prior's, "
            f"and the 90% band is {self.width_ratio:.0%} as wide."
        )
        if self.undefined:
            noun = self.aims.model.kind.noun.capitalize()
            yield f"{noun} is undefined in {max(self.undefined, 0.001):.1%} of draws."
        if not self.converged:
            yield "THE FULL PRIOR HAS NOT CONVERGED, so do not rely on this."
