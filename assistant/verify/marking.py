"""Rewrites a text with the citations that the check could confirm, and a mark on what it could not."""

import re
from dataclasses import dataclass, replace

from assistant.core.answers import UNVERIFIED, Claim, Source
from assistant.core.wording import count
from assistant.text.plain import one_line
from assistant.verify.answering import answers
from assistant.verify.claims import Numbers, by_page
from assistant.verify.grounds import Grounds
from assistant.verify.markup import Statement, statements, without_citations
from assistant.verify.verifier import NOT_READ, Verifier

_CODE_DIFFERS = "Some of the code could not be confirmed in the sources. Check it before you run it."
_MAY_NOT_ANSWER = "The sources say this, but may not answer the question."
_CLOSING = re.compile(r"(?:[.!?。！？]|[:：]\**)?$")


@dataclass(frozen=True)
class Verdict:
    """`sources` are the pages that decide a claim or hold the code, numbered in order of use."""

    text: str
    claims: list[Claim]
    sources: list[Source]
    notices: list[str]
    # At least one claim or block of code is supported.
    answered: bool
    # All are supported, and the text answers the question, if there is one.
    grounded: bool

    @property
    def is_refused(self) -> bool:
        """Nothing of it holds. What no installed model could read is not known to be wrong."""
        return not self.answered and not any(claim.reason == NOT_READ for claim in self.claims)


def mark(
    draft: str, grounds: Grounds, verifier: Verifier, numbers: Numbers | None = None, *, correct: bool = False
) -> Verdict:
    """The writer's own citations and links are dropped: only one that passes the check is worth showing.

    With `correct`, a contradicted sentence gives way to its quote, which becomes a claim of its own.
    """
    text = without_citations(draft)
    placed = statements(text)
    checked = verifier.check_all([found.statement for found in placed], grounds)
    numbers = {} if numbers is None else numbers
    page_of = {source.n: (source.url, source.page) for source in grounds.sources}
    pieces, done = [], 0
    claims: list[Claim] = []
    replaced: list[Claim] = []
    for found, claim in zip(placed, checked, strict=True):
        cited = sorted({numbers.setdefault(page_of[n], len(numbers) + 1) for n in claim.sources})
        claim, shown = replace(claim, sources=cited), text[found.start : found.end]
        if not shown:
            continue
        # In a cell, a quote about one thing would be read as about the column's.
        if (
            correct
            and claim.verdict == "contradicted"
            and not (found.statement.code or found.statement.cells)
        ):
            replaced.append(claim)
            claim = Claim(claim.quote, cited, True, claim.quote, verdict="supported")
            shown = f"“{one_line(claim.quote, 600)}”"
        claims.append(claim)
        pieces += [text[done : found.start], _marked(shown, claim)]
        done = found.end

    used = {n for claim in checked for n in claim.sources}
    grounded = bool(checked) and all(claim.supported for claim in checked)
    notices = _notices(checked, [found.statement for found in placed], grounds, verifier)
    if replaced:
        wrong = count(len(replaced), "statement")
        notices.append(f"The sources contradict {wrong} by the model, so their own words are quoted instead.")
    passages = [source for source in grounds.sources if source.n in used]
    if grounded and grounds.question and not answers(grounds.question, checked, passages):
        grounded, notices = False, [*notices, _MAY_NOT_ANSWER]
    pages = {(page.url, page.page): page for page in by_page(grounds.sources)}
    return Verdict(
        "".join([*pieces, text[done:]]).strip(),
        [*claims, *replaced],
        [replace(pages[page], n=n) for page, n in numbers.items() if page in pages],
        notices,
        any(claim.supported for claim in [*checked, *claims]),
        grounded,
    )


def _notices(checked: list[Claim], said: list[Statement], grounds: Grounds, verifier: Verifier) -> list[str]:
    failed = [statement for statement, claim in zip(said, checked, strict=True) if not claim.supported]
    notices = [_CODE_DIFFERS] * any(statement.code for statement in failed)
    texts = [
        " ".join(statement.text for statement in said),
        *(page.text for page in by_page(grounds.sources)),
    ]
    if failed and grounds.sources and (model := verifier.lacks(*texts)):
        how = "`assistant setup` gets it" if model == "entailment model" else "--yes lets it be downloaded"
        notices.append(f"Some of this could only be compared word for word: the {model} is missing ({how}).")
    return notices


def _marked(statement: str, claim: Claim) -> str:
    marks = "".join(f"[{n}]" for n in claim.sources) if claim.supported else UNVERIFIED
    closing = _CLOSING.search(statement)
    at = closing.start() if closing else len(statement)
    return f"{statement[:at]} {marks}{statement[at:]}"
