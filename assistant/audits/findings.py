"""What an audit found."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from assistant.audits.citations import Sentence
from assistant.audits.drafts import Draft
from assistant.core.answers import Claim, Source
from assistant.core.wording import count
from assistant.text.plain import one_line

# The worst first. A source that is closed to programs is not dead to a reader, so it is named apart.
OUTCOMES = (
    "contradicted",
    "paper retracted",
    "not in that source",
    "source dead",
    "source not read",
    "supported",
)


@dataclass(frozen=True, kw_only=True)
class CitingClaim(Claim):
    """`nearest`: with no quote, the source's sentence that shares most words with it, for the reader to judge by."""

    cited: str
    source_state: Literal["read", "dead", "retracted"]
    outcome: str
    nearest: str = ""

    @property
    def evidence(self) -> str:
        if self.quote:
            return f"The source: “{one_line(self.quote, 900)}”"
        return self.nearest and f"Nearest in the source: “{one_line(self.nearest, 400)}”"


@dataclass(frozen=True)
class Finding:
    """A sentence has one claim for the sources that were read, and one for each that is dead or retracted."""

    sentence: Sentence
    claims: list[CitingClaim]

    @property
    def outcomes(self) -> list[str]:
        return [outcome for outcome in OUTCOMES if any(claim.outcome == outcome for claim in self.claims)]


@dataclass(frozen=True)
class Audit:
    """`findings` are in the draft's order. One without claims is a sentence that gives no address."""

    draft: Draft
    findings: list[Finding]
    sources: list[Source]
    notices: list[str]

    @property
    def checked(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.claims]

    @property
    def tally(self) -> dict[str, int]:
        """How many sentences have each outcome."""
        counts = Counter(outcome for finding in self.findings for outcome in finding.outcomes)
        return {outcome: counts[outcome] for outcome in OUTCOMES if counts[outcome]}

    @property
    def summary(self) -> str:
        outcomes = ", ".join(f"{number} {outcome}" for outcome, number in self.tally.items())
        parts = [f"{count(len(self.checked), 'sentence')} checked: {outcomes}."] if outcomes else []
        if unchecked := len(self.findings) - len(self.checked):
            parts.append(f"Not checked, for want of a link or DOI: {count(unchecked, 'sentence')}.")
        return " ".join(parts)
