"""An answer's charts, drawn as text at the window's width."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from assistant.text.plain import printable

_NARROWEST, _WIDEST = 30, 120


class Charts(Widget):
    DEFAULT_CSS = "Charts { display: none; height: auto; margin: 1 1 0 2; }"
    _files: tuple[str, ...] = ()

    def show(self, files: Sequence[str]) -> None:
        if tuple(files) != self._files:
            self._files, self.display = tuple(files), bool(files)
            self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return _drawn(self._files, width).get_height({}, max(width, 1))

    def render(self) -> Content:
        return _drawn(self._files, self.size.width)


@lru_cache(maxsize=16)
def _drawn(files: tuple[str, ...], width: int) -> Content:
    from assistant.sheets.drawing import Chart

    lines = []
    for file in files:
        if chart := Chart.read(Path(file)):
            text = chart.as_text(min(max(width, _NARROWEST), _WIDEST))
            lines += [Content(printable(text)), Content.styled(f"Saved as {printable(file)}", "dim")]
    return Content("\n").join(lines)
