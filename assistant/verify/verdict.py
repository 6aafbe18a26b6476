"""The fourth stage: what may be shown of a draft, and whether its sources answer the question."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from assistant.core.answers import Claim, Draft, Source
from assistant.core.intent import Intent
from assistant.core.wording import count
from assistant.models.preamble import NOT_FOUND, is_not_found
from assistant.retrieve.selection import Selector
from assistant.text.language import is_english
from assistant.text.plain import one_line
from assistant.text.words import terms
from assistant.verify.claims import Checked, by_page, check_answer, claim_text, statements_of
from assistant.verify.disagreement import with_disagreement
from assistant.verify.excerpts import Excerpt
from assistant.verify.markup import blocks, split_afterword, statements, without_citations
from assistant.verify.nearest import nearest_sentence
from assistant.verify.verifier import Verifier

NOTHING_FOUND = "I found no sources for this."
NO_ANSWER = "The sources I found do not answer this."
NOT_CONFIRMED = "I could not confirm an answer. The sources come closest here:"

_SHOWN_WHEN_UNANSWERED = 3
# The cross-encoder's logit for what is cited, and the share of the question's words that stands in for it.
_RELEVANT = 0.0
_ON_TOPIC = 0.4
# The web has a close passage for most facts, so one that is merely related tells of another event.
_RELEVANT_TO_A_WEB_FACT = 3.0
_LEAST_CONFIRMED = 1 / 3
_ENOUGH_TO_TELL = 4  # Claims after which a draft that is mostly made up is not finished.


@dataclass(frozen=True)
class Verdict:
    """Unless `answered`, the text says so and the sources are the closest found."""

    draft: Draft
    text: str
    answered: bool = False
    grounded: bool = False
    claims: list[Claim] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    doubted: bool = False

    @property
    def corrections(self) -> list[Source]:
        """The quotes that contradict the draft, as sources to write from."""
        contradicted = [claim for claim in self.claims if claim.verdict == "contradicted"]
        return [
            replace(s, text=claim.quote)
            for claim in contradicted
            for s in self.sources
            if s.n in claim.sources[:1]
        ]


def judge(
    draft: Draft, sources: Sequence[Source], intent: Intent, verifier: Verifier, selector: Selector
) -> Verdict:
    if not sources:
        return Verdict(draft, NOTHING_FOUND)
    if is_not_found(draft.text):
        return _unanswered(draft, sources, [])
    checked, translated, is_guess = _read(draft.text, sources, intent, verifier)
    if is_guess and intent.action != "rework":
        is_fact = intent.shape == "fact" and intent.action == "search"
        near = nearest_sentence(draft.text, sources, intent.question, selector) if is_fact else None
        return _unanswered(draft, sources, checked.claims, near)
    notices = [*checked.notices]
    if doubt := "" if translated else _doubt(checked, intent, selector, chosen=draft.chosen):
        notices.append(doubt)
    grounded = not (translated or doubt or checked.code_differs) and draft.status == "complete"
    if grounded and intent.shape == "fact" and not draft.chosen:
        checked = with_disagreement(checked, sources, intent.question, verifier, selector)
    text = checked.text + (_as_of(checked.sources) if intent.recent else "")
    return Verdict(
        draft, text, True, grounded, checked.claims, checked.sources or by_page(sources), notices, bool(doubt)
    )


def showable(
    opening: str, sources: Sequence[Source], intent: Intent, verifier: Verifier
) -> tuple[Checked | None, bool]:
    """The opening of a draft as `judge` would show it, or None while it may be withheld; and whether to stop."""
    if is_not_found(opening):
        return None, True
    checked, _, is_guess = _read(opening, sources, intent, verifier)
    if is_guess:
        return None, len(checked.claims) >= _ENOUGH_TO_TELL
    return checked, _without_afterword(opening, sources, intent, verifier) != opening


def _without_afterword(draft: str, sources: Sequence[Source], intent: Intent, verifier: Verifier) -> str:
    """Prose after a list's last item is talk about the sources, unless they confirm some of it."""
    body, afterword = split_afterword(draft) if intent.shape in ("list", "steps") else (draft, "")
    if not (said := statements_of(afterword)) or is_translated(draft, sources, intent.language):
        return draft
    return draft if any(c.supported for c in verifier.check_all(said, sources)) else body


def _read(
    draft: str, sources: Sequence[Source], intent: Intent, verifier: Verifier
) -> tuple[Checked, bool, bool]:
    """The checked draft, whether it is translated, and whether it is a guess."""
    # A request to rework or summarise is not what the claims answer.
    question = intent.question if intent.action == "search" else ""
    translated = is_translated(draft, sources, intent.language)
    text = _without_afterword(draft.removesuffix(NOT_FOUND), sources, intent, verifier)
    checked = check_answer(text, sources, question, verifier, translated=translated)
    if contradicted := [claim for claim in checked.claims if claim.verdict == "contradicted"]:
        checked = _corrected(text, contradicted, checked, sources, question, verifier)
    is_guess = not checked.sources or (not (translated or contradicted) and _is_mostly_made_up(checked))
    return checked, translated, is_guess


def _unanswered(
    draft: Draft, sources: Sequence[Source], claims: list[Claim], near: Excerpt | None = None
) -> Verdict:
    """The model's guess is withheld. The claims still record it, and why it failed."""
    text = f"{NO_ANSWER} The closest passage:\n\n> {one_line(sources[0].text, 600)} [1]"
    if near:
        text, sources = f"{NOT_CONFIRMED}\n\n> {one_line(near.quote, 600)} [1]", [near.source, *sources]
    notices = [
        f"The model's answer was withheld: {claim.reason}." for claim in claims if not claim.supported
    ][:1]
    # The sources are numbered anew, and nothing shown cites them for these claims.
    claims = [replace(claim, sources=[]) for claim in claims]
    return Verdict(
        draft, text, claims=claims, sources=by_page(sources)[:_SHOWN_WHEN_UNANSWERED], notices=notices
    )


def _corrected(
    draft: str,
    contradicted: list[Claim],
    checked: Checked,
    sources: Sequence[Source],
    question: str,
    verifier: Verifier,
) -> Checked:
    """Each contradicted sentence gives way to the source's own words."""
    quotes = {claim.text: one_line(claim.quote, 600) for claim in contradicted}
    pieces = []
    for text, code in blocks(without_citations(draft)):
        for statement in reversed(statements(text) if code is None else []):
            if quote := quotes.get(claim_text(statement)):
                shown = f"| {quote.strip('| ')} |" if text[statement.start] == "|" else f"“{quote}”"
                text = text[: statement.start] + shown + text[statement.end :]
        pieces.append(text)
    again = check_answer("".join(pieces), sources, question, verifier)
    numbers = {(source.url, source.page): source.n for source in again.sources}
    moved = {source.n: numbers.get((source.url, source.page)) for source in checked.sources}
    record = [
        replace(claim, sources=[n for old in claim.sources if (n := moved[old])]) for claim in contradicted
    ]
    return replace(again, claims=[*again.claims, *record])


def _is_mostly_made_up(checked: Checked) -> bool:
    """One true sentence does not redeem a page of invented commands."""
    confirmed = [*(claim.supported for claim in checked.claims), *checked.code]
    return sum(confirmed) < _LEAST_CONFIRMED * len(confirmed)


def is_translated(text: str, sources: Sequence[Source], language: str) -> bool:
    """Whether no source is in the answer's language, as far as English can be told from the rest."""
    english = {is_english(page.text) for page in by_page(sources)}
    return (language == "en") not in english and is_english(text) not in english


def _doubt(checked: Checked, intent: Intent, selector: Selector, *, chosen: bool) -> str:
    if wrong := sum(claim.verdict == "contradicted" for claim in checked.claims):
        return f"The sources contradict {count(wrong, 'statement')} by the model, so their own words are quoted instead."
    if failed := sum(not claim.supported for claim in checked.claims):
        return f"{failed} of {len(checked.claims)} statements could not be confirmed in the sources."
    if chosen or _bears_on(intent, checked.sources, selector):
        return ""
    return "The sources say this, but may not answer the question."


def _bears_on(intent: Intent, cited: Sequence[Source], selector: Selector) -> bool:
    """A true sentence can still miss the question."""
    passages = [f"{s.heading or s.title}. {text}" for s in cited for text in s.text.split("\n\n")]
    is_web_fact = intent.shape == "fact" and not intent.scope.urls and all(s.origin == "web" for s in cited)
    least = _RELEVANT_TO_A_WEB_FACT if is_web_fact else _RELEVANT
    for asked in dict.fromkeys([intent.question, *intent.queries]):
        shared = (terms(asked) & terms(f"{s.title} {s.heading} {s.text}") for s in cited)
        covered = max(map(len, shared), default=0) / max(len(terms(asked)), 1)
        scores = selector.relevance(asked, passages)
        # The cross-encoder was trained on prose, and underrates a table that has every word of the question.
        if covered == 1 or (max(scores) >= least if scores else covered >= _ON_TOPIC):
            return True
    return False


def _as_of(cited: Sequence[Source]) -> str:
    newest = max((source.published or "" for source in cited), default="")
    return f"\n\nAs of {newest[:10]}." if newest else ""
