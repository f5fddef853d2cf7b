"""Words in the place of a plot."""

from .annotations import Label, Words
from .description import Axis, Panel, Plot
from .style import Palette


def message_plot(text: str, palette: Palette) -> Plot:
    hidden = Axis(visible=False)
    label = Label(Words(text), 0.5, 0.55, x_is_share=True, y_is_share=True, anchor_x="center", size=18)
    return Plot(palette, [Panel(hidden, hidden, labels=[label])])
