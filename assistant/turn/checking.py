"""Checks a draft against the turn's evidence."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from assistant.core.answers import Draft, Source
from assistant.core.approval import Approver
from assistant.core.budget import BudgetSpent
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Progress
from assistant.core.timing import timed
from assistant.memory.recall import Recall
from assistant.models.model import Model
from assistant.retrieve.gatherer import Gatherer
from assistant.verify.grounds import Grounds, by_page
from assistant.verify.marking import Numbers, Verdict, annotate
from assistant.verify.missing import fetch_missing
from assistant.verify.opinion import second_opinion
from assistant.verify.review import manuals_wanted, review
from assistant.verify.verifier import Verifier

_MOST_MANUALS = 3


@dataclass
class Checker:
    """`typed` is the user's messages. `model` gives the second opinion, and `look_up` finds a command's manual."""

    verifier: Verifier
    gatherer: Gatherer
    recall: Recall
    typed: str
    approve: Approver
    emit: Emit
    offline: bool
    model: Model | None = None
    look_up: Callable[[str], Awaitable[list[Source]]] | None = None

    async def check(self, draft: Draft, question: str = "", numbers: Numbers | None = None) -> Verdict:
        """`question` is what the draft must answer, if anything. One that was cut short is not grounded."""
        await self._fetch_manuals(draft.text, question)
        if not self.offline:
            pages = by_page(
                [source for source in self.gatherer.evidence.sources if source.origin != "computed"]
            )
            texts = [draft.text, *(page.text for page in pages)]
            await fetch_missing(texts, self.verifier, self.approve, self.emit)
        self.emit(Progress("Checking"))
        with timed("check", self.emit):
            grounds = await asyncio.to_thread(self._grounds, question)
            checked = await asyncio.to_thread(
                review, draft.text, grounds, self.verifier, to_send=draft.to_send
            )
            if self.model:
                checked = await second_opinion(checked, self.model, self.emit)
            verdict = await asyncio.to_thread(annotate, checked, self.verifier, numbers)
        return replace(verdict, grounded=verdict.grounded and draft.status == "complete")

    def settle(self, text: str) -> Verdict:
        """The check without the chat model or the network, for a draft that was stopped. This blocks."""
        return annotate(review(text, self._grounds(""), self.verifier), self.verifier)

    async def _fetch_manuals(self, text: str, question: str) -> None:
        """One at a time, since a manual may settle several names. The answer stands if none can be had."""
        tried: list[str] = []
        while self.look_up and len(tried) < _MOST_MANUALS:
            wanted = await asyncio.to_thread(lambda: manuals_wanted(text, self._grounds(question)))
            if not (query := next((query for query in wanted if query not in tried), None)):
                return
            tried.append(query)
            with suppress(AssistantError, BudgetSpent):
                await self.look_up(query)

    def _grounds(self, question: str) -> Grounds:
        sources = tuple(self.gatherer.evidence.sources)
        typed = "\n".join([self.typed, *(fact.text for fact in self.recall.shown)])
        read = [source.url for source in sources if source.origin != "computed"]
        return Grounds(sources, question, typed, self.gatherer.whole_texts(read))
