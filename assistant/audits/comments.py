"""The draft as a Word file, with a comment on each sentence that was checked.

A draft that was a Word file keeps its layout, its notes and its earlier comments: the new ones go into a copy.
"""

import io
from bisect import bisect_left
from contextlib import suppress
from copy import deepcopy
from itertools import accumulate

import docx
from docx.document import Document
from docx.oxml.ns import qn
from docx.text.run import Run

from assistant.audits.drafts import Draft
from assistant.audits.findings import Audit, CitingClaim
from assistant.audits.letters import Letters
from assistant.core.answers import Answer
from assistant.export.word import word_file
from assistant.text.plain import one_line

_AUTHOR = "Citation audit"
# A sentence that the file words otherwise, as with a note's mark within it, is found by so many of its letters.
_ENDS = 16


def with_comments(audit: Audit) -> bytes:
    document = _document(audit.draft)
    runs = _runs(document)
    text = Letters("".join(run.text for run in runs))
    spans, done = [], 0
    for finding in audit.findings:
        statement = finding.sentence.statement
        span = _place(text, statement.cells[statement.column][1] if statement.cells else statement.text, done)
        done = span[1] if span else done
        if finding.claims:
            spans.append((span or (done, done + 1), finding))
    runs = _split(document, {edge for span, _ in spans for edge in span})
    starts = [0, *accumulate(len(run.text) for run in runs)]
    _comment(document, runs[:1], [audit.summary, *audit.notices])
    for (start, end), finding in spans:
        marked = runs[bisect_left(starts, start) : bisect_left(starts, end)] or runs[-1:]
        for claim in finding.claims:
            _comment(document, marked, _lines(claim))
    document.save(content := io.BytesIO())
    return content.getvalue()


def _document(draft: Draft) -> Document:
    """python-docx refuses a template or a file with macros, so those are written anew from their text."""
    if draft.word_file:
        with suppress(KeyError, ValueError):
            return docx.Document(io.BytesIO(draft.word_file))
    return docx.Document(io.BytesIO(word_file(Answer(draft.text))))


def _runs(document: Document) -> list[Run]:
    """Those with text, also within links, tables and tracked insertions."""
    runs = (Run(element, document) for element in document.element.body.iter(qn("w:r")))
    return [run for run in runs if run.text] or [document.add_paragraph().add_run(" ")]


def _place(text: Letters, sentence: str, after: int) -> tuple[int, int] | None:
    letters = Letters(sentence).letters
    whole, first = text.find(letters, after), text.find(letters[:_ENDS], after)
    last = text.find(letters[-_ENDS:], first[0] if first else after)
    if whole and not (first and last and last[1] <= whole[0]):
        return whole
    if first and last and last[1] - first[0] < 2 * len(sentence) + 200:
        return first[0], last[1]
    return first or last


def _split(document: Document, edges: set[int]) -> list[Run]:
    """Comments begin and end between runs, so a run is cut at each edge. One that holds more than text stays whole."""
    start, plain = 0, {qn("w:rPr"), qn("w:t"), qn("w:lastRenderedPageBreak")}
    for run in _runs(document):
        text, element = run.text, run.element
        if all(child.tag in plain for child in element):
            for cut in sorted((edge - start for edge in edges if 0 < edge - start < len(text)), reverse=True):
                element.addnext(rest := deepcopy(element))
                Run(rest, document).text, run.text = run.text[cut:], run.text[:cut]
        start += len(text)
    return _runs(document)


def _comment(document: Document, runs: list[Run], lines: list[str]) -> None:
    text = "\n".join(one_line(line, 2000) for line in lines if line)
    document.add_comment(runs, text, author=_AUTHOR, initials="CA")


def _lines(claim: CitingClaim) -> list[str]:
    outcome = claim.outcome.capitalize() + (f": {claim.reason}." if claim.reason else ".")
    return [outcome, claim.evidence, claim.cited]
