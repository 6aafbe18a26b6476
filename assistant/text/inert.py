"""Markdown in which nothing runs or loads: HTML and images are shown as they were written."""

import re

from assistant.text.plain import fenced, printable

_CODE_OR_OPENING = re.compile(r"(?s)\\.|(?<!`)(`+)(?!`)(?:(?!\n\n).)+?(?<!`)\1(?!`)|(<|!(?=\[))")


def inert(markdown: str) -> str:
    markdown = printable(markdown)  # first, since dropping a character can complete a tag
    if _is_inert(markdown):
        return markdown
    escaped = _escaped(markdown)
    return escaped if _is_inert(escaped) else fenced(markdown)


def _is_inert(markdown: str) -> bool:
    """A fence left open would also turn the next message's code into prose, so what follows is checked."""
    from markdown_it import MarkdownIt

    blocks = MarkdownIt().enable("table").parse(f"{markdown}\n\n---")
    kinds = {token.type for block in blocks for token in (block, *(block.children or ()))}
    return blocks[-1].type == "hr" and not kinds & {"html_block", "html_inline", "image"}


def _escaped(markdown: str) -> str:
    from markdown_it import MarkdownIt

    lines = re.split(r"\r\n|\r|\n", markdown)
    for block in reversed(MarkdownIt(options_update={"html": False}).parse(markdown)):
        if block.type == "inline" and block.map:
            start, end = block.map
            prose = "\n".join(lines[start:end])
            lines[start:end] = [_CODE_OR_OPENING.sub(lambda found: "\\" * bool(found[2]) + found[0], prose)]
    return "\n".join(lines)
