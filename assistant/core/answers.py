"""The result of a turn, and its JSON form."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self
from urllib.parse import quote

from assistant.core.documents import Citation, Origin, Passage
from assistant.core.moments import clock, seconds_in
from assistant.core.tables import Table
from assistant.core.tables import Verdict as Verdict
from assistant.core.trajectory import Trajectory

Route = Literal["chat", "search", "compute"]
Mode = Literal["auto", "chat", "search", "library", "compute"]
Status = Literal["complete", "limited", "declined", "cancelled", "failed"]

# Both stand in the answer's text, so that no interface can hide them. The first follows a claim that the check
# refused. The second opens an answer in place of such a mark on every sentence.
UNVERIFIED = "[unverified]"
NONE_CONFIRMED = "None of this could be confirmed in a source."
_LISTED_AUTHORS = 3


@dataclass(frozen=True)
class Source:
    """A numbered copy of a passage, so that a later refetch never changes an old answer."""

    n: int
    url: str
    title: str
    text: str
    published: str | None = None
    retrieved: str = ""
    heading: str = ""
    page: int | None = None
    origin: Origin = "web"
    authors: tuple[str, ...] = ()
    year: int | None = None
    doi: str | None = None
    page_label: str | None = None
    seconds: int | None = None  # Where it starts in a recording.

    def __post_init__(self) -> None:
        object.__setattr__(self, "authors", tuple(self.authors))  # JSON gives a list.

    @classmethod
    def of(cls, n: int, p: Passage) -> Self:
        paper: dict[str, Any] = vars(p.citation or Citation()) | {"page_label": p.page_label}
        paper["seconds"] = seconds_in(p.heading)
        return cls(n, p.url, p.title, p.text, p.published, p.retrieved, p.heading, p.page, p.origin, **paper)

    @property
    def place(self) -> str:
        """Where it is within its document: "page iv" or "at 14:32". Empty if that has neither pages nor times."""
        if self.seconds is not None:
            return f"at {clock(self.seconds)}"
        return f"page {self.page_label or self.page}" if self.page else ""

    @property
    def link(self) -> str:
        """The address that opens it at its place."""
        if self.seconds is not None:
            return f"{self.url.partition('#')[0]}#t={self.seconds}"
        return f"{self.url}#page={self.page}" if self.page else self.url

    @property
    def byline(self) -> str:
        """A paper's "Ada Okafor et al. (2021), doi:10.1000/x". Empty for other sources."""
        return ", ".join(filter(None, [self._who_and_when(self.year), self.doi and f"doi:{self.doi}"]))

    @property
    def reference(self) -> str:
        """An entry for a list of references, for any source. It is plain text: escape it for Markdown or HTML."""
        when = self.year or (self.published or "")[:10]
        title = " ".join(self.title.split()) + (f", {self.place}" if self.place else "")
        lead = [self._who_and_when(when), title] if self.authors else [title + (f" ({when})" if when else "")]
        address = f"https://doi.org/{quote(self.doi, safe='/:()')}" if self.doi else self.url
        parts = [part if part.endswith((".", "?", "!")) else f"{part}." for part in lead if part]
        return " ".join([*parts, address]).strip()

    def _who_and_when(self, when: object) -> str:
        who = f"{self.authors[0]} et al." if len(self.authors) > _LISTED_AUTHORS else "; ".join(self.authors)
        return f"{who} ({when})".strip() if when else who


@dataclass(frozen=True)
class Claim:
    """One statement. `quote` is what `sources` say for or against it; `reason` says why it is not supported.

    The quote of a sum opens with its working. That of a command has the manual's line for each option.
    """

    text: str
    sources: list[int]
    supported: bool
    quote: str = ""
    reason: str = ""
    verdict: Verdict = "unsupported"


@dataclass(frozen=True)
class Draft:
    """An answer before its claims are checked. One `to_send`, such as a letter, must stay clean to copy."""

    text: str
    status: Status = "complete"
    to_send: bool = False


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int = 0
    completion_tokens: int = 0
    model_calls: int = 0


@dataclass(frozen=True)
class Answer:
    """`grounded` is true only when the sources answer the question and every claim is supported.

    `sent` are those of the `queries` that went to a search provider. `query` is the SQL that computed it from a
    sheet. `watched`: a watch gave it, and compares its next answer with it. `files` are the paths of charts.
    `steps` hold the `tool` and `arguments` of each call, in order.
    """

    answer: str
    route: Route = "chat"
    queries: list[str] = field(default_factory=list)
    grounded: bool = False
    sources: list[Source] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    conversation: str = ""
    usage: Usage = Usage()
    status: Status = "complete"
    trajectory: Trajectory = field(default_factory=Trajectory)
    score: float | None = None
    is_solution: bool | None = None
    sent: list[str] = field(default_factory=list)
    table: Table | None = None
    query: str = ""
    watched: bool = False
    files: list[str] = field(default_factory=list)
    steps: list[dict[str, Any]] = field(default_factory=list)

    def __str__(self) -> str:
        return self.answer

    def to_json(self) -> dict[str, Any]:
        """The object that `--json` prints. The trajectory is left out: tools may return anything."""
        plain = {name: value for name, value in vars(self).items() if name not in ("trajectory", "table")}
        return plain | {
            "sources": [_source_json(source) for source in self.sources],
            "claims": [asdict(claim) for claim in self.claims],
            "usage": asdict(self.usage),
            **({"table": asdict(self.table)} if self.table else {}),
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        nested: dict[str, Any] = {
            "sources": [Source(**source) for source in data["sources"]],
            "claims": [Claim(**claim) for claim in data["claims"]],
            "usage": Usage(**data["usage"]),
            "table": Table.from_json(data["table"]) if data.get("table") else None,
        }
        return cls(**data | nested)


def worth_listing(answer: Answer) -> list[Source]:
    """The sources that the answer cites. When it cites none, everything that was found."""
    cited = {n for claim in answer.claims for n in claim.sources}
    return [source for source in answer.sources if source.n in cited] or answer.sources


def quotes_from(source: Source, claims: Sequence[Claim]) -> list[str]:
    """The source's sentences that these claims quote. A quote has one a line, and may draw on several sources."""
    text = " ".join(source.text.split())
    lines = (line for claim in claims if source.n in claim.sources for line in claim.quote.splitlines())
    return [line for line in dict.fromkeys(" ".join(line.split()) for line in lines) if line and line in text]


def passages_json(sources: list[Source]) -> list[dict[str, Any]]:
    """What a search returns: with no answer to cite them, they have no numbers."""
    return [{name: value for name, value in _source_json(s).items() if name != "n"} for s in sources]


def _source_json(source: Source) -> dict[str, Any]:
    return vars(source) | {"authors": list(source.authors)}
