"""A scene's formula as the tree that is sampled and exported."""

from functools import reduce

from .. import formula
from ..formula import Call, Node
from .own_model import ModelParameter, OwnModel
from .places import find_input
from .schema import Scene


def linked(model: OwnModel, given: Node) -> Node:
    """From what the model gives to what `predict` does, which for a chance is log-odds."""
    return formula.log_odds_of(given) if model.gives == "chance" else given


def shared_tree(scene: Scene) -> Node:
    """Of the features and the parameters as they are declared."""
    model = scene.model
    assert model is not None and model.formula is not None
    return linked(model, formula.parse(model.formula, [*scene.features, *model.names]))


def grouped_tree(scene: Scene) -> Node:
    """The same of `scene.parameters`, where each label has its own."""
    assert scene.model is not None
    own = {each.name: by_group(each, scene) for each in scene.model.parameters}
    return formula.substituted(shared_tree(scene), own)


def by_group(parameter: ModelParameter, scene: Scene) -> Node:
    """Its value at a point: the sum over the labels of each one's indicator times its value."""
    if parameter.by is None:
        return parameter.name
    axis = find_input(scene.inputs, parameter.by)
    pairs = zip(axis.features, parameter.for_labels(axis.categories or ()), strict=True)
    terms = [Call("multiply", (indicator, each.name)) for indicator, each in pairs]
    return reduce(lambda total, term: Call("add", (total, term)), terms)
