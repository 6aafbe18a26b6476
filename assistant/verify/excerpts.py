"""Cuts sources into sentences, lines and rows, and finds those that an assertion has to be judged by."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import log

from assistant.core.answers import Source
from assistant.text.sentences import sentence_spans
from assistant.text.words import terms
from assistant.verify.code import OPTION
from assistant.verify.context import scale_of, scaled
from assistant.verify.figures import figures
from assistant.verify.markup import TABLE_RULE, Cells, cells_of, read_row

_MOST_JOINED = 4
_LONGEST, _LONGEST_LABEL, _AROUND = 600, 160, 400  # characters
_WRAPPED = re.compile(r"(?<=[^\s.!?:|`])(?<=[^\n]{40})\n(?=[a-zà-ÿ])|(?<=,)\n(?=\w)")
_FIELD = re.compile(r"[^\W\d][^:.]{0,30}: +\S.{0,60}(?<![.:])")
_LABEL = re.compile(r"(?![-*+•] |\d+[.)] )(?:.{0,80}[^.!?。！？\"”]|.*[:：])")
# Neighbouring passages share lines, and every other line is empty.
_spans = lru_cache(maxsize=4096)(sentence_spans)


@dataclass(frozen=True)
class Excerpt:
    """`quote` is as the source has it, and `text` as it is read: a row with its headers.

    `label` is what it stands under: an option's name, a lead-in, or the head of a form.
    """

    source: Source
    quote: str
    text: str
    label: str = ""
    cells: Cells = ()
    place: int = 0
    before: str = ""
    after: str = ""

    @property
    def keys(self) -> frozenset[str]:
        return keys_of(self.text) | keys_of(self.label)

    @property
    def is_record(self) -> bool:
        """A table's row, or a line of a form."""
        return bool(self.cells or _FIELD.fullmatch(self.text))

    @property
    def topic(self) -> str:
        title = "" if self.source.url.endswith(f"/{self.source.title}") else self.source.title
        return ": ".join(dict.fromkeys(filter(None, [title, self.source.heading])))


@lru_cache(maxsize=20_000)
def keys_of(text: str) -> frozenset[str]:
    """What two texts can have in common: stems, options, and the values of figures however they are written."""
    stems = {term for term in terms(OPTION.sub(" ", text)) if not term[0].isdigit()}
    values = {f"#{f.number or f.written}" for f in figures(text) if not f.optional}
    return frozenset({*stems, *values, *OPTION.findall(text)})


def plain(markdown: str) -> str:
    return " ".join(re.sub(r"\*\*|`+|^\s*(?:[-*+>•]|#{1,6})\s", "", markdown).split())


def excerpts_in(sources: Sequence[Source], whole: Mapping[str, str]) -> list[Excerpt]:
    return [excerpt for source in sources for excerpt in _excerpts_of(source, whole.get(source.url, ""))]


@lru_cache(maxsize=1024)
def _excerpts_of(source: Source, whole: str) -> tuple[Excerpt, ...]:
    """The whole text gives the passage's first and last sentences their neighbours."""
    start = whole.find(source.text)
    above = whole[max(0, start - _AROUND) : start] if start > 0 else ""
    above = above.partition("\n")[2] or above if start > _AROUND else above
    below = whole[start + len(source.text) :][:_AROUND] if start >= 0 else ""
    opening = (whole or source.text)[:_AROUND].strip().split("\n")[:2]
    head = " ".join(plain(line) for line in opening if _LABEL.fullmatch(line) and not _FIELD.fullmatch(line))
    parts = [above.rpartition("```")[2], source.text, below]
    scale = scale_of(source, whole)
    pieces = [(part, _with_scale(excerpt, scale)) for part, excerpt in _pieces(source, parts, head)]
    texts = ["", *("" if excerpt.cells else excerpt.text for _, excerpt in pieces), ""]
    return tuple(
        replace(excerpt, place=at, before=texts[at], after=texts[at + 2])
        for at, (part, excerpt) in enumerate(pieces)
        if part == 1 and keys_of(excerpt.text)
    )


def _with_scale(excerpt: Excerpt, scale: str) -> Excerpt:
    if excerpt.cells and scale:
        cells = (excerpt.cells[0], *((name, scaled(value, scale)) for name, value in excerpt.cells[1:]))
        return replace(excerpt, cells=cells, text=read_row(cells))
    return excerpt


def _pieces(source: Source, parts: list[str], head: str) -> Iterator[tuple[int, Excerpt]]:
    header, last, in_code = "", "", False
    labels: list[str] = []
    for part, text in enumerate(parts):
        for line in map(str.strip, _WRAPPED.sub(" ", text).split("\n")):
            label = " ".join(labels)[-_LONGEST_LABEL:]
            if line.startswith("```"):
                in_code = not in_code
                labels = [last] if in_code else []
            elif line.startswith("|") and not in_code:
                if not TABLE_RULE.fullmatch(line):
                    cells = cells_of(header if header != plain(line) else "", plain(line))
                    yield part, Excerpt(source, line, read_row(cells), "", cells)
                    header = header or plain(line)
            elif line.startswith("#") and not in_code:
                header, labels = "", []
                yield part, Excerpt(source, line, last := plain(line))
            elif in_code or _FIELD.fullmatch(plain(line)):
                yield (
                    part,
                    Excerpt(source, line[:_LONGEST], plain(line[:_LONGEST]), label if in_code else head),
                )
            else:
                header, follows_label = "", labels[-1:] == [last]
                is_label = bool(_LABEL.fullmatch(line))
                for start, end in _spans(line):
                    for at in range(start, end, _LONGEST):
                        last = plain(quote := line[at : min(at + _LONGEST, end)])
                        is_own = not is_label or follows_label or line[-1] in ":："
                        yield part, Excerpt(source, quote, last, label if is_own else "")
                if is_label:
                    labels = [*labels[-1:], last] if follows_label else [last]


def narrowed(excerpt: Excerpt, wanted: frozenset[str]) -> Excerpt:
    """A row without the figures of other columns than those that are named."""
    named = [keys_of(name) & wanted if figures(value) else None for name, value in excerpt.cells[1:]]
    kept = [
        cell
        for cell, own in zip(excerpt.cells[1:], named, strict=True)
        if own is None or not any(other and own < other for other in named)
    ]
    return replace(excerpt, text=read_row((excerpt.cells[0], *kept))) if len(kept) < len(named) else excerpt


class Search:
    """The excerpts by how much they have of what is `said`, and of what is `asked` around it.

    Words of the `subject` count in full: those of the question, for an answer that is only a name or figure.
    """

    def __init__(
        self,
        excerpts: Sequence[Excerpt],
        said: frozenset[str],
        asked: frozenset[str],
        *,
        subject: frozenset[str] = frozenset(),
    ) -> None:
        self.said, self._subject, self._total = said, said | subject, len(excerpts)
        wanted = said | asked
        held = {
            e: keys
            for e in (narrowed(e, wanted) for e in excerpts)
            if (keys := e.keys & wanted) & self._subject
        }
        self._spread = Counter(key for keys in held.values() for key in keys)

        def closeness(excerpt: Excerpt) -> float:
            own = keys_of(excerpt.text) & self._subject
            around = (held[excerpt] | keys_of(excerpt.topic) & wanted) - own
            # A row is about what its first cell names.
            around |= keys_of(excerpt.cells[0][1]) & said if excerpt.cells else set()
            return self.worth(own) + 0.6 * self.worth(around) - 0.01 * len(excerpt.keys)

        self.ranked = sorted(held, key=closeness, reverse=True)[:50]

    def worth(self, keys: frozenset[str]) -> float:
        """Rare words tell most. A figure tells less, since it may be the very thing that is wrong."""
        return sum(
            (1 + log(self._total / max(1, self._spread[key])) / 2)
            * (0.6 if key[0] == "#" or key not in self._subject else 1)
            for key in sorted(keys)
        )

    def cover(self) -> list[Excerpt]:
        """The closest excerpt, and the few that have most of what it lacks."""
        cover = self.ranked[:1]
        while len(cover) < _MOST_JOINED:
            left = self.said.difference(keys_of(cover[0].topic), *(excerpt.keys for excerpt in cover))
            # A sentence that offers only a number would let any figure on the page pass.
            useful = [
                e for e in self.ranked if e.keys & left and any(k[0] != "#" for k in e.keys & self._subject)
            ]
            if not useful:
                break
            cover.append(
                max(useful, key=lambda e: self.worth(e.keys & left) + (e.source == cover[0].source) / 2)
            )
        return cover

    def holder(self, keys: frozenset[str]) -> Excerpt:
        """The closest excerpt among those that have most of these keys."""
        return max(self.ranked, key=lambda e: len(keys & (e.keys | keys_of(e.topic))))


def premise(excerpts: Sequence[Excerpt], *, before: bool = False) -> str:
    """The excerpts in their sources' order, under their topics and labels. `before` tells who "he" is."""
    first = excerpts[0]
    lines: list[str] = []
    for excerpt in sorted(excerpts, key=lambda e: (e.source.n, e.place)):
        lines += [excerpt.topic, excerpt.label]
        if before and excerpt is first and excerpt.before not in excerpt.label:
            lines.append(excerpt.before[-_AROUND:])
        lines.append(excerpt.text)
    return " ".join(line if line[-1] in '.!?:"”。' else f"{line}." for line in dict.fromkeys(lines) if line)
