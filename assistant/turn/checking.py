"""Checks a draft against the turn's evidence."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from assistant.core.answers import Draft, Source
from assistant.core.approval import Approver
from assistant.core.events import Delta, Emit, Progress
from assistant.core.timing import timed
from assistant.memory.recall import Recall
from assistant.models.model import Model, Show
from assistant.retrieve.gatherer import Gatherer
from assistant.verify.claims import Numbers, by_page
from assistant.verify.grounds import Grounds
from assistant.verify.missing import fetch_missing
from assistant.verify.settle import Verdict, settle
from assistant.verify.verifier import Verifier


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
        await self.offer_models(draft.text, *(page.text for page in by_page(self.gatherer.evidence.sources)))
        self.emit(Progress("Checking"))
        with timed("check", self.emit):
            verdict = await asyncio.to_thread(self.settle, draft.text, question, numbers)
        return replace(verdict, grounded=verdict.grounded and draft.status == "complete")

    async def offer_models(self, *texts: str) -> None:
        if not self.offline:
            await fetch_missing(texts, self.verifier, self.approve, self.emit)

    def settle(self, text: str, question: str = "", numbers: Numbers | None = None) -> Verdict:
        """The check without the chat model or the network, for a draft that was stopped. This blocks."""
        sources = self.gatherer.evidence.sources
        typed = "\n".join([self.typed, *(fact.text for fact in self.recall.shown)])
        grounds = Grounds(
            tuple(sources), question, typed, self.gatherer.whole_texts([source.url for source in sources])
        )
        return settle(text, grounds, self.verifier, numbers)

    def stream(self, question: str = "", to_send: bool = False) -> Show:
        """Shows a draft as it is written. It is checked afterwards: the encoders would slow a model on a CPU."""
        shown = ""

        async def show(draft: str) -> None:
            nonlocal shown
            if draft != shown:
                goes_on = bool(shown) and draft.startswith(shown)
                self.emit(Delta(draft.removeprefix(shown) if goes_on else draft, restart=not goes_on))
                shown = draft

        return show
