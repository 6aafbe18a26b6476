"""Draws a chart as a picture. The file also holds the chart's figures, from which a terminal draws it as text."""

import json
import math
import re
import warnings
from dataclasses import asdict, dataclass, replace
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from assistant.core.disk import make_private_folder, write_whole
from assistant.text.plain import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Kind = Literal["bar", "line", "pie", "scatter"]
_MARKS = "█░▓▒#+ox*=%@"
_MOST_LABELS, _MOST_BARS, _LINES = 24, 200, 18


@dataclass(frozen=True)
class Chart:
    """Each of the `series` has a figure, or None, for each of the `x` values."""

    kind: Kind
    title: str
    x_label: str
    y_label: str
    x: list[str | float]
    series: dict[str, list[float | None]]

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None if the file is gone, or is no chart of ours."""
        from PIL import Image

        try:
            with Image.open(path) as picture:
                return cls(**json.loads(picture.info["Chart"]))
        except (OSError, KeyError, TypeError, ValueError):
            return None

    def drawable(self) -> Self:
        """The chart, as the nearest kind that can show these figures. A pie has one series, and nothing below zero."""
        kind, (first, *others) = self.kind, self.series.values()
        slices = [value or 0 for value in first]
        if kind == "pie" and (others or min(slices) < 0 or not any(slices) or len(slices) > _MOST_LABELS):
            kind = "bar"
        return replace(self, kind="line" if kind == "bar" and len(self.x) > _MOST_BARS else kind)

    @property
    def labels(self) -> list[str]:
        return [one_line(x, 28) if isinstance(x, str) else f"{x:.12g}" for x in self.x]

    @property
    def is_to_scale(self) -> bool:
        """Whether the x values are placed by their size, and not one after another."""
        return self.kind in ("line", "scatter") and not any(isinstance(x, str) for x in self.x)

    @property
    def _places(self) -> list[float]:
        return [float(x if self.is_to_scale else at) for at, x in enumerate(self.x)]

    def as_text(self, width: int) -> str:
        """In block characters. A pie is drawn as bars, and each series has its own mark."""
        import plotext

        figure, key = plotext.figure, []
        figure.clear()
        plotext.terminal.limit(False, False)
        figure.plot_size(width, _LINES)
        figure.theme("colorless")
        figure.title(self.title)
        thickness = 0.8 / len(self.series)
        for at, (name, values) in enumerate(self.series.items()):
            points = [(x, y) for x, y in zip(self._places, values, strict=True) if y is not None]
            mark = _MARKS[at % len(_MARKS)]
            key.append(f"{mark} {one_line(name, 28)}")
            if self.kind in ("bar", "pie"):
                for place, value in points:
                    left = place - 0.4 + thickness * at
                    figure.draw(
                        figure.rectangle((left, left + thickness), (0, value), marker=mark, fill=True)
                    )
            else:
                x, y = [x for x, _ in points], [y for _, y in points]
                signal = figure.signal(x, y, marker=mark if len(self.series) > 1 else None)
                figure.draw(signal.lines() if self.kind == "line" else signal)
        if not self.is_to_scale:
            step = math.ceil(len(self.x) * (max(map(len, self.labels)) + 2) / max(1, width - 12))
            figure.ruler("x").ticks(self._places[::step], self.labels[::step])
        figures = [0, *(value for values in self.series.values() for value in values if value is not None)]
        levels = sorted({min(figures), (min(figures) + max(figures)) / 2, 0, max(figures)})
        figure.ruler("y").ticks(
            levels, [f"{level:,.0f}" if abs(level) > 999 else f"{level:.4g}" for level in levels]
        )
        if self.kind in ("line", "scatter") and len(levels) > 1:
            figure.ruler("y").lim(levels[0], levels[-1])
        drawn: str = figure.build().string(colorless=True).rstrip()
        return f"{drawn}\n{'  '.join(key)}" if len(key) > 1 else drawn

    def save(self, folder: Path) -> Path:
        """Writes a PNG under a name that is not taken. This blocks."""
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        picture = BytesIO()
        # Two dollar signs in a label would otherwise be read as a formula.
        with rc_context({"text.parse_math": False}), warnings.catch_warnings(action="ignore"):
            figure = Figure(figsize=(9, 5), dpi=130, layout="constrained")
            self._draw(figure.subplots())
            figure.savefig(picture, format="png", metadata={"Chart": json.dumps(asdict(self))})
        make_private_folder(folder)
        stem = re.sub(r"\W+", "-", self.title.lower())[:50].strip("-") or "chart"
        paths = (folder / (f"{stem}-{at}.png" if at > 1 else f"{stem}.png") for at in count(1))
        write_whole(path := next(path for path in paths if not path.exists()), picture.getvalue())
        return path

    def _draw(self, axes: "Axes") -> None:
        axes.set_title(self.title)
        if self.kind == "pie":
            [values] = self.series.values()
            axes.pie([value or 0 for value in values], labels=self.labels, autopct="%.0f%%")
            return
        places = self._places
        drawn: list[Any] = []
        width = 0.8 / len(self.series)
        for at, values in enumerate(self.series.values()):
            y = [math.nan if value is None else value for value in values]
            if self.kind == "bar":
                drawn.append(axes.bar([x - 0.4 + width * (at + 0.5) for x in places], y, width))
            else:
                marker = "o" if self.kind == "scatter" or len(y) <= _MOST_LABELS else ""
                drawn.append(axes.plot(places, y, marker + ("-" if self.kind == "line" else ""))[0])
        if not self.is_to_scale:
            step = math.ceil(len(places) / _MOST_LABELS)
            axes.set_xticks(places[::step], self.labels[::step], rotation=35, ha="right")
        axes.set(xlabel=self.x_label, ylabel=self.y_label, axisbelow=True)
        axes.yaxis.set_major_formatter("{x:,.12g}")
        axes.grid(axis="y", alpha=0.3)
        if len(drawn) > 1:
            axes.legend(drawn, list(self.series))
