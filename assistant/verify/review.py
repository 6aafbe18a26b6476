"""A text with a verdict on each of its claims, before anything is shown."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

from assistant.core.answers import Claim
from assistant.text.language import is_english
from assistant.verify.code import code_in
from assistant.verify.commands import look_up, with_manual_lines
from assistant.verify.excerpts import Search, excerpts_in, keys_of
from assistant.verify.figures import figures
from assistant.verify.grounds import Grounds
from assistant.verify.literal import not_among, unsourced_figures
from assistant.verify.markup import Placed, Statement, statements, without_citations
from assistant.verify.verifier import Verifier


@dataclass(frozen=True)
class Review:
    """The claims cite the passages of `grounds`. `answers` is the second opinion on whether the text answers."""

    text: str
    grounds: Grounds
    claims: Mapping[Placed, Claim]
    to_send: bool = False
    answers: bool | None = None


def review(
    draft: str, grounds: Grounds, verifier: Verifier, *, to_send: bool = False, is_own: bool = False
) -> Review:
    """The draft's citations are dropped, as only one that passes the check is worth showing. This blocks.

    So is the address of a link that no source has, unless the text `is_own`: the user's.
    """
    text = without_citations(draft, draft if is_own else f"{grounds.known}\n{grounds.typed}")
    placed = statements(text)
    said = [found.statement for found in placed]
    grounds = with_manual_lines(grounds, said)
    checked = Review(
        text, grounds, dict(zip(placed, verifier.check_all(said, grounds), strict=True)), to_send
    )
    if is_own:
        checked = replace(
            checked,
            claims={f: _with_rival_figure(f.statement, c, grounds) for f, c in checked.claims.items()},
        )
    if len(placed) == 1 and grounds.question and not to_send:  # It is the answer, whatever it sounds like.
        return checked
    claims = {
        found: claim
        for found, claim in checked.claims.items()
        if claim.verdict != "unsupported" or not _claims_nothing(found.statement, checked, verifier)
    }
    return replace(checked, claims=_with_descriptions(claims, checked))


def manuals_wanted(draft: str, grounds: Grounds) -> list[str]:
    """Searches for the manuals that the draft's code needs, and that the grounds lack. This blocks."""
    blocks = [placed.statement for placed in statements(draft) if code_in(placed.statement)]
    lookups = [look_up(statement, grounds) for statement in blocks]
    return list(
        dict.fromkeys(query for found in lookups if found.fault or not found.lines for query in found.wanted)
    )


def may_claim_nothing(statement: Statement, grounds: Grounds) -> bool:
    """No model's label excuses a block of code, a cell, or a figure that is not the user's own."""
    own = figures(grounds.own)
    return not (statement.code or statement.cells or not_among(figures(statement.text), own))


def _with_rival_figure(statement: Statement, claim: Claim, grounds: Grounds) -> Claim:
    """A figure that no source gives is shown beside the nearest one of its kind, so that its writer can mend it."""
    missing = (
        unsourced_figures(statement, grounds) if claim.verdict == "unsupported" and not claim.quote else []
    )
    if not missing:
        return claim
    said = keys_of(statement.text)
    for excerpt in Search(excerpts_in(grounds.near(statement.text), grounds.whole), said, frozenset()).ranked[
        :1
    ]:
        others = not_among(figures(excerpt.text), figures(statement.text))
        if {figure.measure for figure in others} & {figure.measure for figure in missing}:
            return replace(claim, sources=[excerpt.source.n], quote=" ".join(excerpt.quote.split()))
    return claim


def _with_descriptions(claims: dict[Placed, Claim], checked: Review) -> dict[Placed, Claim]:
    """A sentence that stands straight above a block, and that no source decides, is judged with that block."""
    joined = dict(claims)
    for above, block in pairwise(claims):
        is_bare = block.statement.code and not block.statement.lead_in
        is_open = claims[above].verdict == "unsupported" and may_claim_nothing(
            above.statement, checked.grounds
        )
        if is_bare and is_open and not checked.text[above.end : block.start].strip():
            text = f"{joined.pop(above).text} {block.statement.text}"
            statement = replace(block.statement, text=text, lead_in=above.statement.text)
            joined[Placed(above.start, above.end, statement, block.after)] = replace(
                joined.pop(block), text=text
            )
    return dict(sorted(joined.items(), key=lambda item: item[0].start))


def _claims_nothing(statement: Statement, checked: Review, verifier: Verifier) -> bool:
    """A remark, or the user's own words in a text that they will send."""
    if checked.to_send and keys_of(statement.text) <= keys_of(checked.grounds.own):
        return True
    if not may_claim_nothing(statement, checked.grounds):
        return False
    return verifier.is_remark(statement.text) if is_english(checked.text) else statement.text.endswith(",")
