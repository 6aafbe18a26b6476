"""Has the model write: from sources, from the conversation, or from what it knows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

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
from assistant.prompts.answers import Shape
from assistant.prompts.opening import LOOK_UP
from assistant.text.plain import one_line

_ITEM_NUMBER = re.compile(r"^\d+[.)] ")
_OPEN_QUESTION = re.compile(rf"[\s*\"]*{LOOK_UP}[\s*]*")


@dataclass
class Writer:
    model: Model
    policy: Policy
    opening: Sequence[Part]
    recall: Recall
    emit: Emit

    async def prompt(self, intent: Intent, sources: str, shape: Shape) -> list[Part]:
        """The question stands alone, so the conversation is left out."""
        instruction = f"{shape.instruction} {shape.fuller * self.policy.capable}".strip()
        instruction = instruction.replace("{sides}", " | ".join(intent.sides))
        asked = f"{intent.question}\n{instruction}{prompts.in_language(intent.language)}"
        request = prompts.from_sources(sources, prompts.for_me(asked, await self.recall.facts_for(intent)))
        return [*self.opening, Part("sources and question", "user", request)]

    async def from_sources(
        self, intent: Intent, sources: str, shape: Shape, show: Show | None = None
    ) -> Draft:
        parts = await self.prompt(intent, sources, shape)

        async def watch(text: str) -> str | None:
            return before_the_loop(text) or (await show(text) if show else None)

        draft = await self.write(parts, self.policy.tokens(shape.tokens, intent.language), watch, cites=True)
        text, question = split_open_question(draft.text)
        return replace(draft, text=text, open_question=question)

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


def before_the_loop(text: str) -> str | None:
    """With no repeat penalty, a small model can go round a list until its tokens end. Two lines again show that."""
    lines = text.split("\n")[:-1]
    if "```" in text or len(lines) < 3:
        return None
    items = [(at, _ITEM_NUMBER.sub("", line)) for at, line in enumerate(lines) if line.strip("|-: ")]
    said = [item for _, item in items]
    loops = (at for at in range(1, len(said) - 1) if {said[at], said[at + 1]} <= set(said[:at]))
    start = next(loops, None)
    return None if start is None else "\n".join(lines[: items[start][0]])


def _whole_items(reply: Reply) -> str:
    """Without the item, row, sentence or block of code that was cut, or the line that led to it."""
    in_code = reply.text.count("```") % 2
    whole = reply.text.rpartition("```" if in_code else "\n")[0].rstrip()
    if whole.endswith(":"):
        whole = whole.rpartition("\n")[0].rstrip() or whole
    return whole or (reply.text if in_code else reply.whole_sentences)
