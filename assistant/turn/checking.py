"""Checks a draft against the turn's evidence: whole, and sentence by sentence while it is written."""

import asyncio
from dataclasses import dataclass, replace

from assistant.core.answers import Answer, Draft
from assistant.core.approval import Approver
from assistant.core.events import Checked, Emit, Progress
from assistant.core.timing import timed
from assistant.memory.recall import Recall
from assistant.models.model import Show
from assistant.retrieve.gatherer import Gatherer
from assistant.text.sentences import sentence_spans
from assistant.verify.claims import Numbers, by_page
from assistant.verify.grounds import Grounds
from assistant.verify.missing import fetch_missing
from assistant.verify.settle import Verdict, settle
from assistant.verify.verifier import Verifier
from assistant.write.writer import split_open_question

_NEXT_WORD = 12  # Characters after a full stop that settle whether it ended a sentence.


@dataclass
class Checker:
    """`typed` is the user's message."""

    verifier: Verifier
    gatherer: Gatherer
    recall: Recall
    typed: str
    approve: Approver
    emit: Emit
    offline: bool

    async def check(self, draft: Draft, question: str = "", numbers: Numbers | None = None) -> Verdict:
        """`question` is what the draft must answer, if anything. One that was cut short is not grounded."""
        await self.offer_models(draft.text, *(page.text for page in by_page(self.gatherer.evidence.sources)))
        self.emit(Progress("Checking"))
        with timed("check", self.emit):
            verdict = await asyncio.to_thread(self.settle, draft.text, question, numbers)
        is_whole = draft.status == "complete" and not draft.open_question
        return replace(verdict, grounded=verdict.grounded and is_whole)

    async def offer_models(self, *texts: str) -> None:
        if not self.offline:
            await fetch_missing(texts, self.verifier, self.approve, self.emit)

    def settle(self, text: str, question: str = "", numbers: Numbers | None = None) -> Verdict:
        """This blocks."""
        sources = self.gatherer.evidence.sources
        typed = "\n".join([self.typed, *(fact.text for fact in self.recall.shown)])
        grounds = Grounds(
            tuple(sources), question, typed, self.gatherer.whole_texts([source.url for source in sources])
        )
        return settle(text, grounds, self.verifier, numbers)

    def stream(self, question: str = "") -> Show:
        """Takes all that the model has written so far, and shows what is new of it once that is checked."""
        read = shown = ""

        async def show(draft: str) -> None:
            nonlocal read, shown
            if (text := split_open_question(settled(draft))[0]) == read:
                return
            verdict = await asyncio.to_thread(self.settle, read := text, question)
            if verdict.answered and verdict.text != shown:
                goes_on = bool(shown) and verdict.text.startswith(shown)
                so_far = Answer(verdict.text, claims=verdict.claims, sources=verdict.sources)
                self.emit(Checked(verdict.text[len(shown) * goes_on :], restart=not goes_on, answer=so_far))
                shown = verdict.text

        return show


def settled(draft: str) -> str:
    """The part of an unfinished text that more words cannot change the reading of."""
    if draft.count("```") % 2:
        return settled(draft[: draft.rindex("```")].rpartition("\n")[0] + "\n")
    lines, _, last = draft.rpartition("\n")
    if "|" not in last and "`" not in last:
        ends = [end for _, end in sentence_spans(last) if end <= len(last) - _NEXT_WORD]
        if ends:
            return draft[: len(draft) - len(last) + ends[-1]]
    # Only the rule beneath it tells a table's header from a row.
    before, _, line = lines.rpartition("\n")
    return (before if "|" in line and "|" not in before.rpartition("\n")[2] else lines).rstrip()
