"""Each stage as the pipeline calls it: given what the turn holds, timed and announced."""

import asyncio
from collections.abc import Container, Sequence
from dataclasses import replace

from assistant.core.answers import Answer, Draft, Source
from assistant.core.budget import BudgetSpent
from assistant.core.documents import Document, Passage
from assistant.core.errors import AssistantError
from assistant.core.events import Notice, Progress, Quoted, Thought
from assistant.core.intent import Intent
from assistant.core.timing import timed
from assistant.models.preamble import NOT_FOUND
from assistant.retrieve import gathering, links
from assistant.retrieve.ranking import Ranked
from assistant.retrieve.research import Found
from assistant.turn.state import Turn
from assistant.understand import queries, router
from assistant.verify.claims import by_page
from assistant.verify.literal import unmentioned
from assistant.verify.verdict import Verdict, judge
from assistant.write import sourced

_TURNS_DRAWN_ON = 3
_CARRIED_OVER = 2  # Passages of the first search, which say how the second bears on the question.
_PROMISING = 0.0  # In the cross-encoder's logits.
_OWN_KNOWLEDGE = "--mode chat (/chat in the chat) gives the model's own knowledge, unchecked."
_TRY_DEEP = "--deep (/deep in the chat) researches in several steps, and may do better."


async def understand(turn: Turn, tools: Sequence[str]) -> Intent:
    turn.emit(Progress("Thinking"))
    with timed("route", turn.emit):
        intent = await router.understand(
            *(turn.message, turn.history, turn.model, turn.settings.instructions),
            memory=turn.eraser is not None,
            tools=tools,
        )
    intent = await asyncio.to_thread(turn.research.narrow, intent, turn.message, turn.emit)
    turn.intent = turn.gate.screen(intent)
    turn.emit(turn.intent.event())
    reads_earlier = intent.action in ("search", "summarise", "write") and not intent.scope.urls
    if intent.action not in ("compute", "tool") and (turn.message.attached or reads_earlier):
        turn.documents = await asyncio.to_thread(_read_attachments, turn)
    return turn.intent


async def gather(turn: Turn) -> list[Source]:
    found = await _find(turn, turn.intent, ())
    return keep(turn, await gathering.best_of(found, turn.intent, turn.policy))


async def gather_more(turn: Turn, intent: Intent, seen: Container[str]) -> list[Source]:
    """Passages whose text was `seen` are passed over."""
    found = await find_more(turn, intent, seen)
    return keep(turn, await gathering.best_of(found, turn.gate.screen(intent), turn.policy))


async def find_more(turn: Turn, intent: Intent, seen: Container[str] = ()) -> Found:
    """A later search of the turn. Its failure does not lose what the earlier ones found."""
    intent = turn.gate.screen(intent)
    turn.queries += intent.queries
    try:
        return await _find(turn, intent, seen)
    except AssistantError as error:
        turn.emit(Notice(error.message))
        return Found([], (), turn.research.library)


def keep(turn: Turn, chosen: Sequence[Ranked]) -> list[Source]:
    if sources := turn.evidence.add(chosen):
        turn.emit(Quoted(sources[0]))
    for source in sources:
        # The model may write another query from these.
        tell = turn.gate.withhold if source.origin == "document" else turn.gate.publish
        tell(f"{source.title} {source.text}")
    return sources


async def _find(turn: Turn, intent: Intent, seen: Container[str]) -> Found:
    cited = [source for exchange in turn.history.exchanges[-_TURNS_DRAWN_ON:] for source in exchange.sources]
    try:
        found = await gathering.find(
            *(turn.research, intent, turn.gate, turn.emit),
            attached=turn.documents,
            seen=seen,
            read=[source.url for source in (*cited, *turn.evidence.sources)],
        )
    except AssistantError as error:
        # With no connection there is nothing to read, as when offline by choice.
        if error.code != "network" or turn.intent.scope.urls:
            raise
        turn.emit(Notice(error.message))
        return Found([], (), turn.research.library)
    if (since := intent.scope.within.since) != (asked := turn.message.within.since):
        # The model read this date from the message, and may have been wrong.
        if not any(found.rankings):
            turn.emit(
                Notice(f"Nothing was found in files dated {since} or later, so older ones were searched.")
            )
            scope = replace(intent.scope, within=replace(intent.scope.within, since=asked))
            return await _find(turn, replace(intent, scope=scope), seen)
        turn.emit(Notice(f"Only files dated {since} or later were searched."))
    return found


async def gather_enough(turn: Turn) -> list[Source]:
    """Given passages beside the point, a model makes a long answer up. So those are replaced before it writes."""
    sources = await gather(turn)
    first = turn.evidence.relevance(sources)
    if first is None or first >= _PROMISING or turn.intent.is_local or turn.intent.shape == "fact":
        return sources
    others = await next_step(turn, sources[:_CARRIED_OVER])
    return [source for source in others if source not in sources] or sources


async def next_step(turn: Turn, read: Sequence[Source], draft: str = NOT_FOUND) -> list[Source]:
    """Once a turn, a search for what `read` leaves open. Returns the best of those with what it finds."""
    intent = turn.intent
    # Text that was handed over has been searched whole already.
    if intent.scope.urls or intent.scope.place == "attachments" or turn.queries or not read:
        return []
    try:
        query = await _next_query(turn, read, draft)
    except BudgetSpent:
        return []
    except AssistantError as error:
        turn.emit(Notice(error.message))
        return []
    if not query:
        return []
    turn.emit(Thought(f"What I read leaves the question open, so I am looking up: {query}"))
    seen = {source.text for source in turn.evidence.sources}
    found = await gather_more(turn, replace(intent, question=query, queries=(query,), language="en"), seen)
    best = turn.evidence.relevance(found)
    is_promising = best is None or best >= _PROMISING or any(links.is_named(s.title, query) for s in found)
    return [*read[:_CARRIED_OVER], *found] if found and is_promising else []


async def _next_query(turn: Turn, read: Sequence[Source], draft: str) -> str:
    intent, relevance = turn.intent, turn.research.selector.relevance
    if intent.shape == "fact" and intent.language == "en" and intent.queries and read[0].origin == "web":
        # Made of the first query and a web page, so nothing new of the user's leaves the machine.
        query = await asyncio.to_thread(links.onward_query, intent.queries[0], read, draft, relevance)
        if query:
            return queries.for_engine(query)
    return await queries.next_query(turn.model, await sourced.prompt(turn, read), draft, intent)


async def gather_whole(turn: Turn) -> list[Passage]:
    return await gathering.given_passages(turn.research, turn.intent, turn.documents, turn.emit)


async def verify(turn: Turn, draft: Draft) -> Verdict:
    if not draft.cites:
        return Verdict(draft, draft.text, answered=True)
    turn.emit(Progress("Checking"))
    intent = replace(turn.intent, queries=(*turn.intent.queries, *turn.queries))
    with timed("check", turn.emit):
        verdict = await asyncio.to_thread(
            judge, draft, turn.evidence.sources, intent, turn.verifier, turn.research.selector
        )
        if verdict.grounded and (name := await asyncio.to_thread(_stranger, turn, verdict)):
            notice = f"The cited pages never mention {name}, so they may be about something else."
            return replace(verdict, grounded=False, notices=[*verdict.notices, notice])
    return verdict


def _stranger(turn: Turn, verdict: Verdict) -> str:
    """A name that the user asked about, and that is nowhere on the cited pages."""
    intent, draft = turn.intent, verdict.draft
    if intent.action != "search" or intent.language != "en":
        return ""
    cited = [whole_page(turn, source) for source in verdict.sources]
    if not (cited and all(cited)):
        return ""
    # After a further step, the name may be on a page that led to it, unless the answer itself speaks of it.
    earlier = turn.evidence.sources[: None if draft.chosen else 1] if turn.queries else []
    leading = [whole_page(turn, source) for source in by_page(earlier)]
    said = draft.text if earlier and intent.shape == "fact" and not draft.chosen else ""
    return unmentioned(intent.question, " ".join([*cited, *leading])) or unmentioned(said, " ".join(cited))


def whole_page(turn: Turn, source: Source) -> str:
    """Empty for anything but a web page that was kept."""
    library = turn.research.pages
    page = library.lookup(source.url) if source.origin == "web" else None
    return f"{page.title} {library.document(page.id).text} {source.url}" if page else ""


def offer_other_ways(turn: Turn) -> None:
    """Neither helps with a question about the user's own text, and more steps cannot find pages offline."""
    if not (turn.intent.is_local or turn.intent.scope.urls):
        turn.emit(Notice(_OWN_KNOWLEDGE))
        if not turn.settings.offline:
            turn.emit(Notice(_TRY_DEEP))


def answer(turn: Turn, verdict: Verdict) -> Answer:
    for notice in verdict.notices:
        turn.emit(Notice(notice))
    draft = verdict.draft
    return Answer(
        verdict.text,
        grounded=verdict.grounded,
        sources=verdict.sources,
        claims=verdict.claims,
        status=draft.status,
        score=draft.score,
        is_solution=draft.is_solution,
    )


def _read_attachments(turn: Turn) -> list[Document]:
    if not turn.attached:
        return []
    from assistant.formats.read import read_file

    documents = []
    for file in turn.attached.files:
        try:
            documents.append(read_file(file))
        except AssistantError as error:
            if turn.message.attached:
                raise
            turn.emit(Notice(f"{file.name}, attached earlier, was left out. {error.message}"))
    if turn.attached.piped.strip():
        documents.append(Document("stdin:", "Piped input", turn.attached.piped))
    for notice in (notice for document in documents for notice in document.notices):
        turn.emit(Notice(notice))
    return documents
