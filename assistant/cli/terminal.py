"""What only a terminal gets. Outside text always goes in as `Text`, which rich never reads as markup."""

from collections.abc import Sequence

from rich.console import Console, ConsoleOptions, RenderResult
from rich.filesize import decimal
from rich.live import Live
from rich.padding import Padding
from rich.progress_bar import ProgressBar
from rich.segment import Segment, Segments
from rich.spinner import Spinner
from rich.style import Style
from rich.text import Text

from assistant.cli.sources import entries, verdict_lines
from assistant.core.answers import UNVERIFIED, Claim, Source
from assistant.core.events import Delta, Progress
from assistant.text.citations import split_marks
from assistant.text.plain import one_line, printable

# Totals this large are bytes; smaller ones count pages or passages.
_BYTES_FROM = 1_000_000


class LiveArea:
    """The last lines of the screen: a spinner or a bar, or the draft. They leave no trace."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False)
        self._live: Live | None = None
        self._spinner = Spinner("dots")
        self._progress: Progress | None = None
        self._draft = ""

    def wait(self, progress: Progress) -> None:
        self._progress = progress
        self._show()

    def write(self, delta: Delta) -> None:
        self._draft = delta.text if delta.restart else self._draft + delta.text
        self._progress = None
        self._show()

    def say(self, text: str, style: str) -> None:
        self._console.print(Text(text, style), soft_wrap=True)

    def clear(self) -> None:
        if self._live:
            self._live.stop()
        self._live, self._progress, self._draft = None, None, ""

    def _show(self) -> None:
        if not self._live:
            self._live = Live(
                self,
                console=self._console,
                transient=True,
                refresh_per_second=8,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start(refresh=True)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if draft := self._draft:
            # Only what fits: lines that scroll off the screen could not be taken back.
            rows = max(1, console.height - 4)
            tail = Text(printable(draft[-rows * console.width :]).strip())
            yield from tail.wrap(console, console.width)[-rows:]
        if progress := self._progress:
            label = one_line(progress.text)
            if progress.total:
                amount = decimal if progress.total >= _BYTES_FROM else str
                label += f" ({amount(progress.done or 0)} of {amount(progress.total)})"
            self._spinner.update(text=Text(label, "dim"))
            yield self._spinner
            if progress.total:
                yield ProgressBar(progress.total, progress.done or 0, width=40)


def print_cited(markdown: str, sources: Sequence[Source], quote: bool, claims: Sequence[Claim] = ()) -> None:
    console = Console(highlight=False)
    if markdown:
        console.print(_formatted(console, markdown))
    for index, entry in enumerate(entries(sources, quote, claims)):
        if (index and quote) or (markdown and not index):
            console.print()
        link = Style(link=entry.url if entry.url.startswith(("http://", "https://", "file://")) else None)
        console.print(
            Text.assemble((entry.numbers, "cyan"), " ", (entry.title, link), (entry.details, "dim"))
        )
        if entry.byline:
            console.print(Text.assemble("    ", (entry.byline, "dim")))
        console.print(Text.assemble("    ", (entry.url, link + Style(dim=True))), soft_wrap=True)
        if entry.quote:
            console.print(
                Padding(Text(printable(entry.quote), "" if quote else "italic"), (0, 0, 0, 4), expand=False)
            )
    if lines := verdict_lines(claims, markdown):
        console.print(Text("\n".join(["", *lines]), "yellow"))


def _formatted(console: Console, text: str) -> Segments:
    from markdown_it import MarkdownIt
    from rich.markdown import Markdown

    # Links show their address, and tags, entities and `[1]: …` lines stay as they were written.
    markdown = Markdown("", hyperlinks=False)
    parser = MarkdownIt().enable("table").disable(["html_inline", "html_block", "entity", "reference"])
    markdown.parsed = parser.parse(printable(text))
    for token in (token for block in markdown.parsed for token in block.children or ()):
        if token.type == "softbreak":  # a poem or an address keeps its lines
            token.type = "hardbreak"
    segments = []
    for segment in console.render(markdown):
        is_code = segment.style and segment.style.bgcolor
        for index, piece in enumerate([segment.text] if is_code else split_marks(segment.text)):
            mark = Style(color="yellow" if piece == UNVERIFIED else "cyan") if index % 2 else None
            segments.append(Segment(piece, (segment.style or Style()) + mark))
    return Segments(segments)
