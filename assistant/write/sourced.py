"""Has the model write from sources, with one instruction for each shape."""

from collections.abc import Sequence
from dataclasses import replace

from assistant.core.answers import Draft, Source
from assistant.core.intent import Shape
from assistant.models.model import Reply
from assistant.models.preamble import IN_STEPS, NOT_FOUND, ONE_SENTENCE, answer_request, is_not_found
from assistant.models.prompt import Part
from assistant.text.sentences import sentence_spans
from assistant.turn.state import Turn
from assistant.write.commands import with_missing_commands
from assistant.write.drafting import as_draft, in_language, token_limit, write
from assistant.write.memories import remembered
from assistant.write.streaming import CheckedStream

_INSTRUCTIONS: dict[Shape, str] = {
    "fact": ONE_SENTENCE,
    "list": "Answer with a list: as many items as I asked for, or else all that the sources give. "
    'Each is one short line that starts with "- ". Write nothing else.',
    "steps": IN_STEPS,
    "compare": "Answer with a Markdown table: a column that names each point, a column for each side, and up to "
    'five rows of short facts from the sources. End with one sentence that starts with "Verdict:".',
    "explain": "Answer in one or two short paragraphs, in the sources' own words. Start with the answer itself, "
    "and do not mention the sources.",
}
_GO_ON = (
    "Your last step lacks its command. Reply with just that command from the sources, in a block of code."
)
_YES_OR_NO = 12  # Characters: so short a sentence needs the next one.
_REWORK_GROWTH = 2  # A table or a translation is longer than its text.


async def from_sources(turn: Turn, sources: Sequence[Source], findings: str = "") -> Draft:
    """`findings` are results that are not passages, such as those of tools."""
    if not sources and not findings:
        return Draft(NOT_FOUND, cites=True)
    intent, parts = turn.intent, await prompt(turn, sources, findings)
    limit = token_limit(turn.policy.reply_tokens[intent.shape], intent.language)
    reply = await write(turn, parts, limit, show=None if intent.shape == "fact" else CheckedStream(turn).take)
    if intent.shape == "steps" and reply.finish == "stop" and reply.text.endswith(":"):
        reply = await _finished(turn, parts, reply, limit)
    if intent.shape == "steps" and reply.finish == "stop" and not is_not_found(reply.text):
        reply = replace(reply, text=with_missing_commands(reply.text, sources))
    if intent.shape == "fact" and not findings and (fact := _answering_sentence(reply.text)) != reply.text:
        return Draft(fact, cites=True)
    return as_draft(turn, reply, cites=True)


async def _finished(turn: Turn, parts: list[Part], begun: Reply, limit: int) -> Reply:
    """Ollama's penalty on repeats can end a reply where its next block of code should begin."""
    stream = CheckedStream(turn)

    async def show(rest: str) -> None:
        await stream.take(f"{begun.text}\n\n{rest}")

    asked = [*parts, Part("answer", "assistant", begun.text), Part("request", "user", _GO_ON)]
    rest = await write(turn, asked, limit // 2, show=show)
    return replace(rest, text=f"{begun.text}\n\n{rest.text}")


async def prompt(turn: Turn, sources: Sequence[Source], findings: str = "") -> list[Part]:
    intent = turn.intent
    dated = intent.recent or not turn.policy.spare
    shown = turn.evidence.render(sources, dated=dated, roughly=intent.shape == "fact")
    instruction = _INSTRUCTIONS.get(intent.shape, _INSTRUCTIONS["explain"]) + in_language(intent.language)
    request = answer_request(f"{shown}\n{findings}".strip(), intent.question, instruction)
    return turn.prompt(
        *await remembered(turn), Part("sources and question", "user", request), conversation=False
    )


async def reworked(turn: Turn) -> Draft:
    """The last answer in another form. Its sources stay, and it is checked against them again."""
    last = next(exchange for exchange in reversed(turn.history.exchanges) if exchange.answer)
    turn.evidence.keep(source for source in last.sources if source.url)
    turn.private |= last.private
    request = (
        f"Text:\n{last.answer}\n\nRewrite this text as I ask, adding nothing, and reply with the result alone: "
        f"{turn.question}\n{in_language(turn.intent.language).strip()}"
    )
    parts = turn.prompt(Part("last answer", "user", request.strip()), conversation=False)
    limit = _REWORK_GROWTH * parts[-1].tokens + turn.policy.reply_tokens["fact"]
    draft = as_draft(turn, await write(turn, parts, limit), cites=bool(turn.evidence.sources))
    return Draft(draft.text, draft.status, draft.cites, chosen=True)


def _answering_sentence(text: str) -> str:
    """What follows it is talk about the sources, unless it leads into a list or code."""
    end = next((end for _, end in sentence_spans(text) if end > _YES_OR_NO), len(text))
    is_block = text[:end].endswith((":", "：")) or text.startswith(("```", "-", "*", "1.", "|", "#"))
    return text if is_block else text[:end]
