"""A room's plot as an image. It carries no scene, as that would hand on every name and answer."""

from ..plots.style import LIGHT
from ..session.figure_draft import Pin, Style
from ..session.host import Host
from ..session.sketch_editor import SketchEditor
from .images import image_file
from .panels import FigurePanel


def room_figure(host: Host, kind: str) -> bytes:
    """`kind` is "svg", "pdf" or "png"."""
    room = host.room
    editor = SketchEditor(room.question, model=room.blank)
    panel = FigurePanel(Pin(room.question), "", editor, "main", None, host.plot(LIGHT), [])
    return image_file([panel], Style(title=" ".join(host.question.split())[:200]), kind)[0]
