"""An answer's charts, drawn as text at the window's width."""

from collections.abc import Sequence
from pathlib import Path

from textual import events
from textual.content import Content
from textual.widgets import Static

from assistant.text.plain import printable

_WIDTHS = range(30, 121)


class Charts(Static):
    DEFAULT_CSS = "Charts { display: none; margin: 1 1 0 2; }"
    _files: Sequence[str] = ()
    _width = 0

    def show(self, files: Sequence[str]) -> None:
        self._files, self.display = files, bool(files)

    def on_resize(self, event: events.Resize) -> None:
        from assistant.sheets.drawing import Chart

        if event.size.width == self._width:
            return
        self._width, lines = event.size.width, []
        for file in self._files:
            if chart := Chart.read(Path(file)):
                drawn = chart.as_text(min(max(self._width, _WIDTHS[0]), _WIDTHS[-1]))
                lines += [Content(printable(drawn)), Content.styled(f"Saved as {printable(file)}", "dim")]
        self.update(Content("\n").join(lines))
