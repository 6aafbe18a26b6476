"""An answer as HTML, in which each mark tells its verdict and opens its quote."""

import re
from collections.abc import Sequence
from html import escape
from itertools import pairwise

from markdown_it.token import Token
from markupsafe import Markup

from assistant.core.answers import UNVERIFIED, Answer, Claim
from assistant.export.content import parser
from assistant.tables.values import ranks
from assistant.text.citations import CONTRADICTED, split_marks
from assistant.text.claims import likest
from assistant.text.plain import is_web, one_line, printable
from assistant.text.sentences import sentence_spans

_NEAR = 40


def answer_html(text: str, answer: Answer, address: str) -> Markup:
    """`text` is the answer's own, or as much as has been written. `address` is where its sources are served."""
    markdown = parser()
    markdown.validateLink = is_web  # type: ignore[method-assign]
    blocks, marks = markdown.parse(printable(text)), _Marks(answer, address)
    if text == answer.answer:
        _rank_cells(blocks)
    for block in blocks:
        block.attrs.pop("style", None)  # A column's alignment, which the content policy would refuse.
        if block.type in ("heading_open", "heading_close"):
            block.tag = "h3" if block.tag <= "h2" else "h4"  # The question is the second level.
        marks.sentence = ""
        for token in block.children or ():
            if token.type == "link_open":
                token.attrs |= {"rel": "noreferrer", "target": "_blank", "title": token.attrs["href"]}
            elif token.type == "text":
                marks.mark(token)
    html = markdown.renderer.render(blocks, markdown.options, {})
    # Both scroll sideways, which must work by keyboard too.
    html = html.replace("<table>", '<div class="scrolls" tabindex="0"><table>').replace(
        "</table>", "</table></div>"
    )
    return Markup(html.replace("<pre>", '<pre tabindex="0">'))


def _rank_cells(blocks: Sequence[Token]) -> None:
    """A column of amounts or dates is sorted by value, which the page's script cannot read."""
    columns: dict[int, list[tuple[Token, str]]] = {}
    at = 0
    for block, inside in pairwise([*blocks, Token("", "", 0)]):
        at = 0 if block.type == "tr_open" else at + (block.type == "td_open")
        if block.type == "td_open":
            columns.setdefault(at, []).append((block, "".join(split_marks(inside.content)[::2]).strip(" *")))
        while block.type == "table_close" and columns:
            cells = columns.popitem()[1]
            for (cell, _), rank in zip(cells, ranks([text for _, text in cells]), strict=True):
                cell.attrs |= {"data-rank": rank} if rank else {}


class _Marks:
    def __init__(self, answer: Answer, address: str) -> None:
        self.sentence = (
            ""  # Emphasis cuts a sentence into pieces, so these are the words since the last mark.
        )
        self._address, self._titles = address, {source.n: source.title for source in answer.sources}
        self._place = {id(claim): at for at, claim in enumerate(answer.claims)}
        self._denied = [claim for claim in answer.claims if claim.verdict == "contradicted"]
        self._unused: dict[int | None, list[Claim]] = {}
        for claim in answer.claims:
            for n in claim.sources if claim.supported else [] if claim.verdict == "documented" else [None]:
                self._unused.setdefault(n, []).append(claim)

    def mark(self, token: Token) -> None:
        pieces = split_marks(token.content)
        html = [escape(piece) for piece in pieces]
        for at in range(1, len(pieces), 2):
            said, self.sentence = self.sentence + pieces[at - 1], ""
            if pieces[at] == UNVERIFIED:
                html[at - 1], html[at] = _underlined(pieces[at - 1]), self._doubt(self._take(None, said))
            elif cited := [int(n) for n in re.findall(r"\d+", pieces[at]) if int(n) in self._titles]:
                html[at - 1] = html[at - 1].removesuffix(" ")
                is_denial = f"> {said}".startswith(CONTRADICTED)
                html[at] = "".join(
                    self._denial(n, said) if is_denial else self._citation(n, self._take(n, said))
                    for n in cited
                )
        self.sentence += pieces[-1]
        token.type, token.content = "html_inline", "".join(html)

    def _take(self, n: int | None, said: str) -> Claim | None:
        claims = self._unused.get(n, [])
        # Marks and claims stand in nearly the same order, and a long table has thousands.
        if (claim := likest(said, claims[:_NEAR])) and len(claims) > 1:
            claims.remove(claim)
        return claim

    def _citation(self, n: int, claim: Claim | None) -> str:
        label = escape(f"{'Supported by source' if claim else 'Source'} {n}: {self._titles[n]}")
        return self._link(n, claim, "supported" if claim else "", label, f"{'✓' * bool(claim)}{n}")

    def _denial(self, n: int, note: str) -> str:
        claim = next((claim for claim in self._denied if one_line(claim.quote, 40).rstrip("…") in note), None)
        return self._link(n, claim, "contradicted", escape(f"Source {n}: {self._titles[n]}"), str(n))

    def _doubt(self, claim: Claim | None) -> str:
        reason = escape(claim.reason if claim else "")
        if claim and claim.verdict == "contradicted" and claim.sources:
            return self._link(
                claim.sources[0], claim, "contradicted", f"Contradicted: {reason}", "✗ contradicted"
            )
        if claim and claim.sources:
            return self._link(
                claim.sources[0], claim, "unsupported", "Unverified: see the source", "? unverified"
            )
        return f'<span class="mark unsupported" title="{reason}">? unverified</span>'

    def _link(self, n: int, claim: Claim | None, kind: str, label: str, text: str) -> str:
        href = f"{self._address}/sources/{n}" + (f"?claim={self._place[id(claim)]}" if claim else "")
        return f'&#8288;<a class="mark {kind}" data-source href="{href}" title="{label}" aria-label="{label}">{text}</a>'


def _underlined(text: str) -> str:
    start = ([0, *(start for start, _ in sentence_spans(text))])[-1]
    return f'{escape(text[:start])}<span class="doubted">{escape(text[start:].rstrip())}</span> '


def marked(text: str, quotes: Sequence[str]) -> Markup:
    """A source's text with the quoted words marked, however its lines were broken."""
    patterns = [r"\s+".join(map(re.escape, quote.split())) for quote in quotes if quote.strip()]
    pieces = re.split(f"({'|'.join(patterns)})", printable(text)) if patterns else [printable(text)]
    return Markup(
        "".join(f"<mark>{escape(p)}</mark>" if at % 2 else escape(p) for at, p in enumerate(pieces))
    )
