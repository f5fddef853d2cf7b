"""The text of a formula's named priors. Fitting them takes a second, which no frame may wait for."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from weakref import WeakKeyDictionary

from priorpad.core.fitting.model import Model
from priorpad.core.results.result import Result

from ...session.text_lines import Line

_fitter = ThreadPoolExecutor(1, "priorpad-named-priors")
_texts: WeakKeyDictionary[Model, Future[str]] = WeakKeyDictionary()


def named_prior_lines(result: Result | None, on_ready: Callable[[], None]) -> list[Line]:
    waiting = [Line("They come once the prior is complete.", "aside")]
    if result is None or not result.model.family.priors or not result.prior.done:
        return waiting
    if (text := _texts.get(result.model)) is None:
        text = _texts[result.model] = _fitter.submit(lambda: (result.named_priors or {})["text"])
    if not text.done():
        text.add_done_callback(lambda _: on_ready())
        return waiting
    return [Line(line) for line in text.result().splitlines()]
