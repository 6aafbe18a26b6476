"""Has the model write: from sources, from the conversation, or from what it knows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel

from assistant.core.answers import Draft
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice, Progress
from assistant.core.intent import Intent
from assistant.core.timing import timed
from assistant.memory.recall import Recall
from assistant.models.model import Model, Reply, Show
from assistant.models.policy import Policy
from assistant.models.prompt import Part
from assistant.prompts import answers as prompts
from assistant.prompts.answers import LOOK_UP, Shape
from assistant.text.plain import one_line

_OPEN_QUESTION = re.compile(rf"[\s*\"]*{LOOK_UP}[\s*]*")


class OpenQuestion(BaseModel):
    question: str


@dataclass
class Writer:
    model: Model
    policy: Policy
    opening: Sequence[Part]
    recall: Recall
    emit: Emit

    async def prompt(
        self, intent: Intent, sources: str, shape: Shape, *, may_ask: bool = False
    ) -> list[Part]:
        """The question stands alone, so the conversation is left out."""
        instruction = f"{shape.instruction} {shape.fuller * self.policy.capable}".strip()
        request = prompts.from_sources(sources, intent.question, instruction, may_ask=may_ask)
        request += prompts.in_language(intent.language) + prompts.about_me(
            await self.recall.facts_for(intent)
        )
        return [*self.opening, Part("sources and question", "user", request)]

    async def from_sources(
        self, intent: Intent, sources: str, shape: Shape, show: Show | None = None, *, may_ask: bool = False
    ) -> Draft:
        parts = await self.prompt(intent, sources, shape, may_ask=may_ask)
        draft = await self.write(parts, self.policy.tokens(shape.tokens, intent.language), show, cites=True)
        text, question = split_open_question(draft.text)
        return replace(draft, text=text, open_question=question)

    async def what_is_open(self, intent: Intent, sources: str, shape: Shape, draft: Draft) -> str:
        """For a writer that guessed instead of asking. The server still has its prompt in the cache."""
        asked = await self.prompt(intent, sources, shape, may_ask=True)
        parts = [
            *asked,
            Part("answer", "assistant", draft.text),
            Part("request", "user", prompts.WHAT_IS_OPEN),
        ]
        reply = await self.model.structured("query", parts, OpenQuestion, max_tokens=80)
        return one_line(reply.question, 300) if reply else ""

    async def write(
        self,
        parts: Sequence[Part],
        tokens: int,
        show: Show | None = None,
        *,
        cites: bool = False,
        temperature: float = 0,
    ) -> Draft:
        self.emit(Progress("Writing"))
        with timed("answer", self.emit):
            reply = await self.model.write(
                "answer", parts, max_tokens=tokens, final=True, show=show, temperature=temperature
            )
        if not reply.text:
            raise AssistantError(
                "model", "The model gave an empty reply. Try again, or choose another with --model."
            )
        if reply.finish == "stop":
            return Draft(reply.text, cites=cites)
        cause = "reached its length limit" if reply.finish == "length" else "broke off"
        self.emit(Notice(f"The answer is incomplete: the model's reply {cause}."))
        return Draft(_whole_items(reply) if cites else reply.text, "limited", cites)


def split_open_question(text: str) -> tuple[str, str]:
    answer, *rest = _OPEN_QUESTION.split(text, maxsplit=1)
    return answer.rstrip(), one_line("".join(rest).partition("\n")[0].strip('"* '), 300)


def _whole_items(reply: Reply) -> str:
    """Without the item, row, sentence or block of code that was cut."""
    pieces = reply.text.split("```")
    if len(pieces) % 2 == 0:
        return "```".join(pieces[:-1]).rstrip() or reply.text
    return reply.text.rpartition("\n")[0].rstrip() or reply.whole_sentences
