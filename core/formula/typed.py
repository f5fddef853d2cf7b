"""A model as people type it: perhaps as an equation, and with parameters that nobody has declared."""

import re
from collections.abc import Collection, Sequence
from itertools import zip_longest

from .. import limits
from ..errors import InputError, quote
from .functions import ELEMENTARY, is_function
from .parse import CONSTANTS, parse, rename, tokens_of

_NAME = r"(?:`[^`]+`|[^\W\d][\w ]*?)"
_EQUATION = re.compile(
    rf"\s*(?:(?P<name>{_NAME})\s*(?:\((?P<arguments>[^()=]*)\))?)?\s*(?:=(?!=)|~|:=)(?P<right>.*)", re.DOTALL
)
_INVERSES = {"log": "exp({})", "ln": "exp({})", "log10": "10^({})", "log2": "2^({})", "logit": "plogis({})"}


def right_side(text: str, inputs: Sequence[str], output: str) -> str:
    """Of `y = …`, `f(x) = …` or `log(y) = …`, as a formula of the inputs. Any other text is left as it is."""
    if len(text) > limits.FORMULA_LENGTH or (equation := _EQUATION.fullmatch(text)) is None:
        return text
    name = (equation["name"] or "").strip("`")
    arguments = [each.strip(" `") for each in re.split("[,;]", equation["arguments"] or "") if each.strip()]
    right = equation["right"].strip()
    of_an_input = bool(arguments) and arguments[0] in inputs
    if name in inputs or (of_an_input and name.lower() in ELEMENTARY):
        raise InputError(f"an input stands on its left side. Write it as {output} = ….")
    if arguments and is_function(name) and not of_an_input:
        if name.lower() not in _INVERSES or name == "LOG" or len(arguments) > 1:
            raise InputError(f"its left side has {quote(name)}. Solve it for {output}.")
        return _INVERSES[name.lower()].format(right)
    # f(t) = … calls the only input t.
    if len(inputs) == 1 and arguments and inputs[0] not in [*arguments, *_words(right, inputs)]:
        parse(right, _words(right, inputs))
        return rename(right, {arguments[0]: inputs[0]})
    return right


def parameters_in(text: str, inputs: Sequence[str], known: Collection[str] = ()) -> list[str]:
    """The names that are no input, function or constant, in their order. Raises InputError as `parse` does.

    `known` are names that stay parameters, whatever else they could mean.
    """
    found = []
    tokens = tokens_of(text, [*inputs, *known])
    for token, following in zip_longest(tokens, tokens[1:]):
        name = token.strip("`")
        raised = following is not None and following.type in ("_POWER", "SUPERSCRIPT")
        if token.type not in ("NAME", "QUOTED") or name in inputs or following == "(":
            continue
        if token.type == "NAME" and name not in known:
            # An e that is not raised to a power is the fifth parameter, or the ED50 of a log-logistic curve.
            if name in ELEMENTARY or (name in CONSTANTS and (name != "e" or raised)):
                continue
            _refuse_run_together(name, [*inputs, "e"] if following in ("^", "**") else inputs)
        found.append(name)
    parse(text, [*inputs, *found])
    return list(dict.fromkeys(found))


def _words(text: str, inputs: Sequence[str]) -> list[str]:
    return [token.strip("`") for token in tokens_of(text, inputs) if token.type in ("NAME", "QUOTED")]


def _refuse_run_together(name: str, endings: Sequence[str]) -> None:
    """As a parameter, the kx of exp(-kx) would silently take x out of the formula."""
    for ending in endings:
        if name.endswith(ending) and re.fullmatch(r"[^\W\d_]\d?", factor := name.removesuffix(ending)):
            raise InputError(
                f"{quote(name)} is ambiguous. Write {factor}*{ending} to multiply, "
                f"or `{name}` in backticks for a parameter."
            )
