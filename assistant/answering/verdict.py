"""Decides whether a checked answer is grounded: whether its sources answer the question that was asked."""

from dataclasses import dataclass, replace

from assistant.answering import support
from assistant.answering.claims import Checked, check_answer
from assistant.answering.selection import Selector
from assistant.core.answers import Claim, Source
from assistant.core.language import terms

NOTHING_FOUND = "I found no sources for this."
NO_ANSWER = "The sources I found do not answer this."
_SHOWN_WHEN_UNANSWERED = 3
# The cross-encoder's logit for the cited passage, and the share of the question's words that stands in for it.
_RELEVANT = 2.0
_ON_TOPIC = 0.4


@dataclass(frozen=True)
class Verdict:
    text: str
    grounded: bool
    claims: list[Claim]
    sources: list[Source]
    notice: str = ""


def judge(
    draft: str, sources: list[Source], question: str, selector: Selector, *, chosen: bool = False
) -> Verdict:
    if not sources:
        return Verdict(NOTHING_FOUND, False, [], [])
    checked = check_answer(draft, sources, question)
    found = [replace(source, n=n) for n, source in enumerate(sources[:_SHOWN_WHEN_UNANSWERED], 1)]
    if not checked.claims:
        return Verdict(f"{NO_ANSWER} The closest passages are listed.", False, [], found)
    if not checked.sources:
        text = f"{NO_ANSWER} The model's own guess: {checked.text}"
        return Verdict(text, False, checked.claims, found)
    unsupported = sum(not claim.supported for claim in checked.claims)
    notice = ""
    if unsupported:
        notice = f"{unsupported} of {len(checked.claims)} statements could not be confirmed in the sources."
    elif checked.declines or not (chosen or _answers(checked, question, selector)):
        notice = "The sources say this, but may not answer the question."
    return Verdict(checked.text, not notice, checked.claims, checked.sources, notice)


def _answers(checked: Checked, question: str, selector: Selector) -> bool:
    lead = checked.claims[0]
    cited = [f"{s.heading or s.title}. {s.text}" for s in checked.sources if s.n in lead.sources]
    confirms = lead.text.lower().startswith(("yes", "no"))
    if not confirms and not any(support.new_terms(claim.text, question) for claim in checked.claims):
        return False
    if scores := selector.relevance(question, cited):
        return max(scores) >= _RELEVANT
    asked = terms(question) - terms("page many much long")
    return len(asked & terms(" ".join(cited))) >= _ON_TOPIC * len(asked)
