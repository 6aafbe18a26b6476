"""The pages that were read, as manuals in which an option, a key or a call can be found."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from assistant.core.answers import Source
from assistant.text.entries import entries
from assistant.text.plain import one_line
from assistant.text.sentences import sentences

_HEADING = re.compile(r"^(#{1,6}) +(?:[\d.]+ )?(.+)", re.MULTILINE)
# The names in an entry's term: "-f, --file=ARCHIVE", "-a --all", "RestartSec=", "?broken, ~b".
_NAME = re.compile(r"(?:^|, |(?<=\w) (?:[|/] |or )?(?=-))([?~+-]{0,2}\w[\w.-]*)")
_LINE, _DETAIL = 240, 700  # characters


@dataclass(frozen=True)
class Line:
    """What a manual says of one name. `term` is empty where the name has no entry of its own."""

    source: Source
    term: str
    description: str
    headings: tuple[str, ...] = ()

    @property
    def detail(self) -> str:
        return one_line(f"{self.term}: {self.description}" if self.term else self.description, _DETAIL)

    @property
    def quote(self) -> str:
        """The detail, to the end of its first sentence."""
        opening = len(self.term) + 2 if self.term else 0
        first = sentences(self.detail[opening:])[:1] if self.term else [self.detail]
        quote = self.detail[:opening] + "".join(first)
        return quote if len(quote) <= opening + _LINE else quote[: opening + _LINE].rpartition(" ")[0]

    @property
    def takes_value(self) -> bool:
        return bool(_NAME.sub("", self.term).strip())


class Manual:
    def __init__(self, source: Source, text: str) -> None:
        self.source, self.text = source, text.replace("`" * 3, "~" * 3).replace("`", "")

    def is_of(self, *words: str) -> bool:
        """Whether its title names this program, or this program with its subcommand."""
        name = "[ -]".join(map(re.escape, words))
        return bool(re.search(rf"(?<![\w-]){name}(?![\w-])", self.source.title, re.IGNORECASE))

    def entry(self, name: str, under: Sequence[str] = ()) -> Line | None:
        """Of several, the first that has one of the names `under` in a heading above it."""
        found = self.index.get(name, [])
        return next((line for line in found if set(line.headings) & set(under)), found[0] if found else None)

    def mention(self, pattern: str, beside: str = "") -> Line | None:
        """A line that starts with it, or else the first sentence that has it. That line must also have `beside`."""
        whole_word, first = re.compile(rf"(?<![\w-])(?:{pattern})(?![\w-])"), None
        for found in whole_word.finditer(self.text):
            start = self.text.rfind("\n", 0, found.start()) + 1
            line = self.text[start : found.end() + _DETAIL].partition("\n")[0].strip()
            if beside in line and whole_word.match(line.lstrip("-*• ") if line[1:2] == " " else line):
                return Line(self.source, "", line)
            first = first or (line if beside in line else None)
        if not first:
            return None
        return Line(self.source, "", next(filter(whole_word.search, sentences(first)), first))

    @cached_property
    def index(self) -> dict[str, list[Line]]:
        """The entries by each of their names. A heading of one word is an entry too."""
        index: dict[str, list[Line]] = {}
        pieces, trail = ["", "", *_HEADING.split(self.text)], dict[int, str]()
        for marks, heading, section in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
            trail = {level: above for level, above in trail.items() if level < len(marks)} | {
                len(marks): heading
            }
            headings = tuple(", ".join(trail.values()).split(", "))
            opening = (
                [(heading, section.strip().partition("\n\n")[0])] if re.fullmatch(r"\S+", heading) else []
            )
            outer = set(
                section.split("\n")
            )  # An entry within another is only one of its values, so it comes last.
            for term, description in [
                *opening,
                *sorted(entries(section), key=lambda entry: entry[0] not in outer),
            ]:
                spelt = f"{term.replace('[no-]', '')}, {term.replace('[no-]', 'no-')}"
                for name in dict.fromkeys(_NAME.findall(spelt)):
                    index.setdefault(name.rstrip("."), []).append(
                        Line(self.source, term, description, headings)
                    )
        return index

    @cached_property
    def joins_letters(self) -> bool:
        """Whether "-abc" is three options, as for tar, or one, as for find."""
        lengths = [len(name) for name in self.index if re.match(r"-\w", name)]
        return 2 * lengths.count(2) >= len(lengths)


def manuals_in(sources: Sequence[Source], whole: Mapping[str, str]) -> list[Manual]:
    """One for each page: its whole text where that is known, and else its passages."""
    pages: dict[str, list[Source]] = {}
    for source in sources:
        if source.origin != "computed":
            pages.setdefault(source.url, []).append(source)
    return [
        _manual(passages[0], whole.get(url) or "\n\n".join(passage.text for passage in passages))
        for url, passages in pages.items()
    ]


_manual = lru_cache(maxsize=32)(Manual)
