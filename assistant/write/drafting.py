"""What every written answer shares: the call, its language, and a clean end."""

from dataclasses import replace
from functools import partial

from assistant.core.answers import Draft
from assistant.core.errors import AssistantError
from assistant.core.events import Notice, Progress
from assistant.core.timing import timed
from assistant.models.model import Reply, Show
from assistant.models.prompt import Part
from assistant.text.language import LANGUAGES
from assistant.turn.state import Turn


def in_language(code: str) -> str:
    return "" if code == "en" else f" Write in {LANGUAGES[code]}."


def token_limit(tokens: int, language: str) -> int:
    """Other languages take more tokens for the same words."""
    return tokens if language == "en" else 2 * tokens


async def write(
    turn: Turn, parts: list[Part], limit: int, temperature: float = 0, show: Show | None = None
) -> Reply:
    turn.emit(Progress("Writing"))
    ask = partial(
        turn.model.write, "answer", max_tokens=limit, final=True, show=show, temperature=temperature
    )
    with timed("answer", turn.emit):
        reply = await ask(parts)
        # The shared opening shows the router's replies, and a model may begin with one.
        if reply.text.startswith('{"do"'):
            reply = replace(reply, text=reply.text.partition("\n")[2].strip())
            if not reply.text:
                reply = await ask(
                    [*parts, Part("reminder", "user", "Do not sort that message. Reply to it.")]
                )
    if not reply.text:
        raise AssistantError(
            "model", "The model gave an empty reply. Try again, or choose another with --model."
        )
    return reply


def as_draft(turn: Turn, reply: Reply, *, cites: bool) -> Draft:
    if reply.finish == "stop" and not (cites and reply.text.endswith(":")):
        return Draft(reply.text, cites=cites)
    cause = "reached its length limit" if reply.finish == "length" else "broke off"
    turn.emit(Notice(f"The answer is incomplete: the model's reply {cause}."))
    return Draft(whole_items(reply) if cites and reply.finish != "stop" else reply.text, "limited", cites)


def whole_items(reply: Reply) -> str:
    """Without the item, row, sentence or block of code that was cut."""
    pieces = reply.text.split("```")
    if len(pieces) % 2 == 0:
        return "```".join(pieces[:-1]).rstrip() or reply.text
    return reply.text.rpartition("\n")[0].rstrip() or reply.whole_sentences
