"""What is different from an earlier answer: as values, as text, and as the answer for the next look."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from assistant.core.answers import Answer, Claim
from assistant.text.plain import literal, one_line


@dataclass(frozen=True)
class Change:
    """`was` is None for a new claim, and `now` for one that is gone. `quote` is of the source at `url`."""

    kind: Literal["changed", "new", "gone"]
    was: str | None
    now: str | None
    quote: str
    url: str


@dataclass(frozen=True)
class WatchResult:
    """A watch whose sources could not be reached has an `error` and no changes."""

    id: int
    question: str
    changes: list[Change] = field(default_factory=list)
    error: str | None = None


def _in_markdown(changes: Sequence[Change]) -> str:
    lines = []
    for change in changes:
        lines.append(
            f"- **{change.kind.title()}:** {literal(one_line(change.now or change.was or '', 1000))}"
        )
        if change.kind == "changed":
            lines.append(f"  - Was: {literal(one_line(change.was or '', 1000))}")
    return "\n".join(lines)


def in_plain_text(changes: Sequence[Change]) -> str:
    lines = []
    for change in changes:
        lines.append(f"  {change.kind.title()}: {one_line(change.now or change.was or '', 1000)}")
        if change.kind == "changed":
            lines.append(f"    was: {one_line(change.was or '', 1000)}")
        if change.quote not in ("", change.now):
            lines.append(f"    “{one_line(change.quote, 600)}”")
        lines.append(f"    {one_line(change.url, 2000)}")
    return "\n".join(lines)


def as_answer(changes: Sequence[Change], new: Answer, old: Answer, standing: Sequence[Claim]) -> Answer:
    """The old claims that stand are carried over, so that they are still watched.

    So are the sources of those that fell, since erasing a document finds its mentions by them.
    """
    said = {claim.text for claim in new.claims}
    urls = {change.url for change in changes if change.kind == "gone"}
    carried = [claim for claim in standing if claim.text not in said]
    cited = {n for claim in carried for n in claim.sources}
    last = max((source.n for source in new.sources), default=0)
    kept = [source for source in old.sources if source.n in cited or source.url in urls]
    numbers = {source.n: n for n, source in enumerate(kept, last + 1)}
    return replace(
        new,
        answer=f"{_in_markdown(changes)}\n\n---\n\n{new.answer}",
        claims=[*new.claims, *(replace(c, sources=[numbers[n] for n in c.sources]) for c in carried)],
        sources=[*new.sources, *(replace(source, n=numbers[source.n]) for source in kept)],
    )
