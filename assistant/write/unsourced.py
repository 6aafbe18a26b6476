"""Has the model write with nothing looked up: chat, a task, or what it knows by itself."""

import re
from collections.abc import Sequence
from dataclasses import replace

from assistant.core.answers import Draft
from assistant.core.documents import Document
from assistant.core.events import Emit, Notice
from assistant.core.intent import Intent
from assistant.memory.history import History
from assistant.models.prompt import Part, count_tokens, shorten
from assistant.prompts import answers as prompts
from assistant.text.plain import one_line
from assistant.verify.claims import without_citations
from assistant.web.urls import find_urls
from assistant.write.writer import Writer

OWN_KNOWLEDGE = "There was nothing to read, so this is from the model's own knowledge, unchecked:"

_CHAT_TOKENS = 2000
# Entries such as "[1] Firth Review, 2021", with the label above them.
_REFERENCES = re.compile(
    r"(?:^[^\n]{1,30}:\**\n+|^#+ [^\n]{1,30}\n+)?(?:^(?:[-*] )?\[\d+\]:? [^\n]*\n*)+", re.MULTILINE
)


async def from_conversation(
    writer: Writer,
    intent: Intent,
    opening: Sequence[Part],
    history: History,
    documents: Sequence[Document],
    temperature: float,
) -> Draft:
    """`opening` holds the conversation."""
    window, facts = writer.model.profile.window, await writer.recall.facts_for(intent)
    notes = []
    if recalled := history.recall(intent.question):
        lines = [
            prompts.EARLIER_TURN.format(message=one_line(e.message, 400), answer=one_line(e.answer, 200))
            for e in recalled
        ]
        notes.append(Part("earlier turns", "user", "\n".join([prompts.EARLIER_TURNS, *lines])))
    if intent.action == "recall" and not (facts or history.exchanges):
        notes.append(Part("memories", "user", prompts.NOTHING_KNOWN))
    for document in documents:
        text = shorten(document.text, window // 2 // len(documents))
        if text != document.text:
            writer.emit(Notice(f"Left out the middle of {document.title}, to fit the model's window."))
        notes.append(Part("attachment", "user", f"{document.title}:\n{text}"))
    message = Part(
        "message",
        "user",
        prompts.for_me(intent.question, facts, suited=intent.action not in ("recall", "tell")),
    )
    parts = [*opening, *notes, message]
    # A long message is worth more than room for a long reply.
    tokens = max(300, min(_CHAT_TOKENS, window // 2 - count_tokens(intent.question)))
    draft = await writer.write(parts, tokens, temperature=0 if intent.action == "recall" else temperature)
    return _honest(draft, "\n".join([intent.question, *(d.text for d in documents)]), writer.emit)


async def from_own_knowledge(writer: Writer, intent: Intent) -> Draft:
    request = prompts.OWN_KNOWLEDGE.format(question=intent.question) + prompts.in_language(intent.language)
    request = prompts.for_me(request, await writer.recall.facts_for(intent))
    tokens = writer.policy.tokens(prompts.SHAPES[intent.shape].tokens, intent.language)
    draft = await writer.write([*writer.opening, Part("question", "user", request)], tokens)
    draft = _honest(draft, intent.question, writer.emit)
    return replace(draft, text=f"{OWN_KNOWLEDGE}\n\n{draft.text}")


async def reworked(writer: Writer, intent: Intent, text: str, *, cites: bool) -> Draft:
    """The last answer in another form. A table or a translation is longer than its text."""
    request = prompts.REWORK.format(text=text, request=intent.question) + prompts.in_language(intent.language)
    part = Part("last answer", "user", request)
    return await writer.write([*writer.opening, part], 3 * part.tokens, cites=cites)


def _honest(draft: Draft, given: str, emit: Emit) -> Draft:
    """Nothing was read, so a citation or a link is made up, unless it came in the user's own text."""
    text = draft.text
    if without_citations(given) == given:
        pieces = text.split("```")
        pieces[::2] = [_REFERENCES.sub("", prose) for prose in pieces[::2]]
        text = without_citations("```".join(pieces)).strip() or without_citations(text)
    if text != draft.text.strip():
        emit(
            Notice("Nothing was looked up, so the model's citations were removed. A search gives real ones.")
        )
    if any(url not in given for prose in text.split("```")[::2] for url in find_urls(prose)):
        emit(Notice("The addresses in this answer are from the model's memory. They were not read."))
    return replace(draft, text=text)
