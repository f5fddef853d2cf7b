"""Which columns of a table to offer first as the output and the inputs."""

from ..scene.schema import Scene
from ..tables import Table
from ..tables.identifiers import informative_columns


def default_output(table: Table, scene: Scene) -> str:
    """The scene's own, or else the last column that could be one."""
    usable = [
        name
        for name in informative_columns(table)
        if table.columns[name].kind != "category" or has_two_values(table, name)
    ]
    return table.get(scene.output_name) or (usable or list(table.columns))[-1]


def default_inputs(table: Table, output: str) -> list[str]:
    return [name for name in informative_columns(table) if name != output]


def has_two_values(table: Table, name: str) -> bool:
    column = table.columns[name]
    return len(column.values) < 10 and len(column.sorted_labels) == 2 and table.size > 2
