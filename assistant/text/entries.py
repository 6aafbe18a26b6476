"""The entries of a reference page, which our Markdown writes as a definition list:

-f, --force
: The description's first paragraph.

  The rest of it is indented by two spaces, and may hold code and further entries.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

MARK, INDENT = ": ", "  "


class Entry(NamedTuple):
    """`description` is Markdown, no longer indented. `end` is the index of the line after it."""

    term: str
    description: list[str]
    end: int


def entry_at(lines: Sequence[str], start: int) -> Entry | None:
    """The entry whose term is this line."""
    if start + 1 >= len(lines) or not lines[start + 1].startswith(MARK) or not lines[start].strip():
        return None
    end = start + 2
    while end < len(lines) and (lines[end].startswith((INDENT, MARK)) or not lines[end].strip()):
        end += 1
    return Entry(lines[start].strip(), [line[len(INDENT) :] for line in lines[start + 1 : end]], end)


def entries(markdown: str) -> Iterator[tuple[str, str]]:
    """Each term with its whole description, in reading order. Entries within a description follow it."""
    waiting = [(markdown.split("\n"), 0)]
    while waiting:
        lines, start = waiting.pop()
        if entry := next(filter(None, (entry_at(lines, at) for at in range(start, len(lines)))), None):
            yield entry.term, "\n".join(entry.description).strip()
            waiting += [(lines, entry.end), (entry.description, 0)]
