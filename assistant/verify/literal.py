"""What code can tell without reading the meaning."""

from assistant.text.language import is_english
from assistant.verify.code import bare_code, invented
from assistant.verify.excerpts import Excerpt, excerpts_in, plain
from assistant.verify.figures import figures, missing_figures
from assistant.verify.grounds import Grounds
from assistant.verify.markup import INLINE_CODE, Statement, without_references

_MOST_COUNTED = 12


def veto(statement: Statement, grounds: Grounds) -> str:
    """Why no score can support the statement: it has a figure, option or command that is nowhere in the sources."""
    prose = without_references(INLINE_CODE.sub(" ", statement.lead_in if statement.code else statement.text))
    missing = [figure for figure in missing_figures(prose, grounds.typed) if _is_comparable(figure, grounds)]
    for text in grounds.texts:
        if missing:
            absent = missing_figures(prose, text)
            missing = [figure for figure in missing if figure in absent]
    if missing:
        return f"the source does not give {missing[0]}"
    return invented(statement, f"{grounds.known}\n{grounds.typed}")


def _is_comparable(figure: str, grounds: Grounds) -> bool:
    """A small number in words is often the writer's own count, and only English ones can be read."""
    if any(map(str.isdigit, figure)):
        return True
    is_large = any(read.number > _MOST_COUNTED for read in figures(figure))
    return is_large and all(is_english(source.text) for source in grounds.sources)


def verbatim(statement: Statement, grounds: Grounds) -> list[Excerpt]:
    """The excerpts that are the very sentence, row or lines of code. Empty unless all are there."""
    excerpts = excerpts_in(grounds.sources, grounds.whole)
    if statement.code:
        held = {"".join(bare_code(excerpt.quote).split()): excerpt for excerpt in reversed(excerpts)}
        lines = ["".join(line.split()) for line in bare_code(statement.code).splitlines() if line.strip()]
    else:
        held = {_wording(excerpt.text): excerpt for excerpt in reversed(excerpts)}
        lines = [_wording(plain(without_references(statement.text)))]
    return [held[line] for line in lines] if all(line in held for line in lines) else []


def _wording(sentence: str) -> str:
    return " ".join(sentence.casefold().split()).strip('.。"“”')
