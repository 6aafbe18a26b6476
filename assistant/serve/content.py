"""An answer as a chat window gets it: Markdown that loads nothing, then its sources and notes."""

import re
from typing import Any
from urllib.parse import quote

from assistant.core.answers import NONE_CONFIRMED, Answer, Source, worth_listing
from assistant.core.events import unsent
from assistant.core.wording import manual_lines, unmarked_doubts
from assistant.text.citations import citation_runs, split_marks
from assistant.text.inert import inert
from assistant.text.plain import literal, one_line
from assistant.verify.markup import blocks

_SOURCES, _NOTE = "\n\n**Sources**\n", "\n\n**Note:** "


class Content:
    """Text that has been sent cannot be taken back, so each method returns only what is new."""

    def __init__(self) -> None:
        self.text = ""
        self.annotations: list[dict[str, Any]] = []
        self._latest = self._said = ""

    def extend(self, checked: str) -> str:
        """`checked` is the whole answer so far."""
        news = unsent(self._latest, checked)
        if news and not checked.startswith(self._latest):
            news = f"\n\n---{news}"  # A report's summary, for one, is no part of the section above it.
        self._latest, self._said = checked, self._said + news
        whole = inert(self._said)
        return self._add(whole[len(self.text) :] if whole.startswith(self.text) else f"\n\n{inert(news)}")

    def finish(self, answer: Answer) -> str:
        before = len(self.text)
        self.extend(answer.answer)
        sources = {source.n: source for source in worth_listing(answer)}
        self._annotate_marks(sources)
        if sources:
            self._add(_SOURCES)
        for source in sources.values():
            self._add(f"\n- \\[{source.n}\\] ")
            link = f"[{literal(one_line(source.title or source.url, 120))}]({_address(source)})"
            self._annotate(source, len(self.text), len(link))
            self._add(link)
        if lines := manual_lines(answer.claims):
            self._add(
                f"{_NOTE}The manual says:\n"
                + "".join(f"\n- {literal(one_line(line, 400))}" for line in lines)
            )
        for doubt in unmarked_doubts(answer.claims, answer.answer):
            self._add(_NOTE + literal(one_line(doubt, 1000)))
        for notice in answer.notices:
            self._add(_NOTE + inert(one_line(notice, 1000)))
        return self.text[before:]

    def _add(self, text: str) -> str:
        self.text += text
        return text

    def _annotate_marks(self, sources: dict[int, Source]) -> None:
        offset = 0
        for text, code in blocks(self.text):
            for start, end in citation_runs(text) if code is None else ():
                for mark in re.finditer(r"\[(\d+)\]", text[start:end]):
                    if source := sources.get(int(mark[1])):
                        self._annotate(source, offset + start + mark.start(), len(mark[0]))
            offset += len(text)

    def _annotate(self, source: Source, start: int, length: int) -> None:
        place = {"start_index": start, "end_index": start + length}
        cited = {"url": _address(source), "title": one_line(source.title, 120), **place}
        self.annotations.append({"type": "url_citation", "url_citation": cited})


def answer_in(content: str) -> str:
    """A reply that a client has sent back, without the marks and links that a model would imitate."""
    text, has_sources, _ = (
        content.removeprefix(f"{NONE_CONFIRMED}\n\n").partition(_NOTE)[0].partition(_SOURCES)
    )
    if not has_sources:
        return text
    *marked, rest = split_marks(text)[::2]
    return "".join(piece.removesuffix(" ") for piece in marked) + rest


def cites_a_file(content: str) -> bool:
    return "](file:" in content.partition(_SOURCES)[2]


def _address(source: Source) -> str:
    return quote(source.link, safe="%/:?#@!$&'*+,;=")
