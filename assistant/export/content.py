"""What every format holds: the answer, its remarks, and its sources with their dates."""

import re
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

from assistant.core.answers import Answer, Source
from assistant.core.wording import doubts, manual_lines
from assistant.text.inert import inert
from assistant.text.plain import literal, one_line, printable


def parser() -> MarkdownIt:
    """Tags, images and `[1]: …` lines stay text, so nothing that a page said can run or load.

    Lines stay apart and keep their indents, as those of a letter or a poem must. Only a fence makes code.
    """
    markdown = MarkdownIt(options_update={"breaks": True}).enable("table")
    markdown.core.ruler.before("inline", "indents", _keep_indents)
    return markdown.disable(["html_inline", "html_block", "reference", "image", "code"])


def _keep_indents(state: StateCore) -> None:
    lines = state.src.split("\n")
    for opening, inline in pairwise(state.tokens):
        if opening.type == "paragraph_open" and opening.level == 0 and inline.map:
            text = "\n".join(lines[slice(*inline.map)]).expandtabs(4).rstrip()
            inline.content = re.sub(r"(?m)^ +", lambda indent: "\u00a0" * len(indent[0]), text)


def title(answer: Answer) -> str:
    return one_line(answer.answer.partition("\n")[0].lstrip("# "), 120)


def remarks(answer: Answer) -> list[str]:
    unfinished = [] if answer.status == "complete" else ["This was stopped before its end."]
    checks = [] if answer.table else [*manual_lines(answer.claims), *doubts(answer.claims, answer.answer)]
    return [one_line(remark, 1000) for remark in (*unfinished, *checks, *answer.notices)]


def pictures(answer: Answer) -> list[bytes]:
    """The answer's charts, as PNG files. One that has been deleted is left out."""
    return [path.read_bytes() for path in map(Path, answer.files) if path.suffix == ".png" and path.is_file()]


def name(source: Source) -> str:
    return one_line(source.title or source.url, 200)


def details(source: Source) -> str:
    unknown = "calculated" if source.origin == "computed" else "undated"
    parts = [
        source.byline and source.reference,
        source.place,
        f"published {source.published[:10]}" if source.published else unknown,
        source.retrieved and f"read {source.retrieved[:10]}",
    ]
    return one_line(", ".join(part for part in parts if part), 600)


def address(source: Source) -> str:
    """Empty for what no link can open, such as a calculation or an upload."""
    if source.url.startswith(("tool:", "attached:", "stdin:")):
        return ""
    return quote(source.url if source.seconds is None else source.link, safe="%/:?#[]@!$&'()*+,;=")


def markdown(answer: Answer) -> str:
    sources = [
        f"{s.n}. {literal(name(s))} ({literal(details(s))})" + (address(s) and f" <{address(s)}>")
        for s in answer.sources
    ]
    parts = [
        inert(printable(answer.answer)),
        *(["## Sources", "\n".join(sources)] if sources else []),
        *(f"*{literal(remark)}*" for remark in remarks(answer)),
    ]
    return "\n\n".join(parts) + "\n"
