"""Small scenes for tests to build on."""


def line(*beliefs, **more):
    axes = {"inputs": [{"name": "x", "range": [0, 10]}], "output": {"name": "y", "range": [0, 10]}}
    return {"kind": "network", **axes, "beliefs": list(beliefs), **more}


def plane(*beliefs, **more):
    inputs = [{"name": "x", "range": [-1, 1]}, {"name": "y", "range": [-1, 1]}]
    return line(*beliefs, **{"inputs": inputs, "output": {"name": "z", "range": [-1, 1]}, **more})


def rises(guide="x", span=None, **more):
    region = {"region": {"box": {"x": span}}} if span is not None else {}
    return {"type": "monotone", "guide": guide, **region, **more}


def flat(guide="x", span=None, **more):
    return rises(guide, span, **more) | {"type": "invariant"}


def interval(x, low, high, probability, **more):
    return {"type": "interval", "at": {"x": x}, "low": low, "high": high, "probability": probability, **more}


def rows(*pairs):
    return {"rows": [{"x": x, "y": y} for x, y in pairs]}


def simulator(*outputs, observed=(0,), parameters=None, noise=None, **more):
    """Parameters are uniform on [−2, 2]; `u` and `w` are normal noise."""
    parameters = [
        {"name": name, "range": [-2, 2]} if isinstance(name, str) else name for name in parameters or "a"
    ]
    written = {"noise": noise or {"u": "normal", "w": "normal"}, "outputs": list(outputs)}
    return {
        "kind": "simulator",
        "parameters": parameters,
        "simulator": written,
        "observed": list(observed),
        **more,
    }


def builtin(name, **inference):
    return {"kind": "simulator", "simulator": {"builtin": name}, "inference": inference}


def formula(text, **priors):
    """A scene's `model`. A prior is a range, or a parameter's keys."""
    written = {name: prior if isinstance(prior, dict) else {"range": prior} for name, prior in priors.items()}
    return {"formula": text, "parameters": [{"name": name, **prior} for name, prior in written.items()]}


EMAX = formula("base + top * x / (half + x)", base={"normal": [1, 1]}, top=[0, 15], half=[0.1, 10])
THREE_INTERVALS = [interval(0, 0.5, 1.5, 0.8), interval(2.5, 3, 5, 0.9), interval(10, 5.5, 7.5, 0.8)]


FUNNEL = {
    "parameters": [
        {"name": "a", "range": [-5, 5]},
        {"name": "s", "range": [-3, 0.5]},
        {"name": "b", "range": [-1, 1]},
    ],
    "simulator": {"noise": {"u": "normal", "w": "normal"}, "outputs": ["a + 10^s * u", "1000b + 100w"]},
    "observed": [1, 300],
}
