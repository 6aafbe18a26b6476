"""Adding and running watches, and checking a saved answer again."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Protocol

from assistant.agents.registry import respond
from assistant.config import Settings
from assistant.core.answers import Answer, Claim, Mode
from assistant.core.approval import Approver, refuse
from assistant.core.budget import BudgetSpent
from assistant.core.errors import AssistantError, UsageError, as_failure
from assistant.core.events import Emit, Progress, ignore
from assistant.core.filter import Filter
from assistant.core.intent import PASTED_CHARACTERS, Intent, Message
from assistant.core.trajectory import Call
from assistant.library.library import Library
from assistant.library.scope import documents_in
from assistant.memory.conversations import WATCH_TITLE, Conversations
from assistant.memory.history import History
from assistant.memory.spaces import Space, Spaces
from assistant.models.model import Model
from assistant.models.policy import Policy
from assistant.models.profile import last_known_profile
from assistant.retrieve.packing import pack
from assistant.retrieve.research import Research
from assistant.store.database import Store
from assistant.store.failures import FATAL
from assistant.text.plain import is_web, printable
from assistant.turn.shapes import SHAPES
from assistant.turn.turn import Turn
from assistant.verify.verifier import Verifier
from assistant.watches import sources
from assistant.watches.changes import Change, WatchResult, as_answer
from assistant.watches.comparing import Comparison, all_as_new, between_values, is_computed
from assistant.watches.storage import NOWHERE_TO_LOOK, Search, Seen, Watch, Watches


class Parts(Protocol):
    """What a watch needs of the application."""

    @property
    def store(self) -> Store: ...
    @property
    def library(self) -> Library: ...
    @property
    def verifier(self) -> Verifier: ...
    def filter(self, sites: Sequence[str], paths: Sequence[str], since: str | None) -> Filter: ...
    def research_in(self, space: Space | None) -> Research: ...
    def settings_in(self, space: Space | None) -> Settings: ...
    async def model(self, emit: Emit) -> Model: ...


class Watcher:
    """A watch is never answered from a saved copy, and is shown no memories: either would hide or fake a change."""

    def __init__(self, services: Parts, emit: Emit = ignore) -> None:
        self._services, self._emit = services, emit
        self._watches, self._spaces = Watches(services.store), Spaces(services.store)
        self._conversations = Conversations(services.store)

    async def add(
        self,
        question: str,
        *,
        mode: Mode = "auto",
        sites: Sequence[str] = (),
        paths: Sequence[str] = (),
        since: str | None = None,
        space: str | None = None,
        approve: Approver | None = None,
    ) -> tuple[Watch, Answer]:
        services = self._services
        services.store.require_writable()
        if not 0 < len(question := printable(question).strip()) <= PASTED_CHARACTERS:
            raise UsageError(f"A watch needs a question of at most {PASTED_CHARACTERS:,} characters.")
        asked, inside = services.filter(sites, paths, since), self._spaces.get(space) if space else None
        if mode == "auto" and (asked.sites or asked.paths):
            mode = "search" if asked.sites else "library"
        message = Message(question, mode, within=inside.limit(asked) if inside else asked, only_searches=True)
        turn = await self._turn(message, inside, approve)
        await turn.understand()
        # A figure is compared with the last one, so no model words it.
        computes = [step.tool for step in turn.intent.steps] in (["query_sheets"], ["table"])
        turn.intent = replace(turn.intent, as_computed=computes)
        answer = await _answer(turn)
        intent, days = _repeatable(turn)
        search = Search(intent, asked.sites, asked.paths, since or days, inside.name if inside else None)
        seen = await asyncio.to_thread(_seen, turn)
        if is_computed(answer):
            seen = replace(seen, evidence=await self._evidence(turn.research, intent, message, answer, []))
        with services.store.transaction():
            answer = self._save(None, question, turn, answer, search.space)
            return self._watches.add(question, search, answer.conversation, seen), answer

    async def run(self, watches: Sequence[Watch]) -> list[WatchResult]:
        self._services.store.require_writable()
        results = []
        for at, watch in enumerate(watches):
            self._emit(Progress(f"Looking again: {watch.question}", at, len(watches)))
            try:
                results.append(
                    WatchResult(watch.id, watch.question, await self._look(self._watches.get(watch.id)))
                )
            except Exception as error:  # One watch's failure must not hide the others' changes.
                if isinstance(error, AssistantError) and error.code in FATAL:
                    raise
                why = str(error if isinstance(error, BudgetSpent) else as_failure(error))
                self._watches.note_error(watch.id, why)
                results.append(WatchResult(watch.id, watch.question, error=why))
        return results

    async def recheck(self, conversation: str) -> list[Change]:
        """Nothing is searched or saved, and no chat model is called."""
        saved = self._conversations
        last = next((t for t in reversed(saved.turns(saved.resolve(conversation))) if t.answer), None)
        if not (last and last.answer and sources.confirmed(last.answer)):
            raise UsageError("Its last answer has no confirmed claim with a source that can be read again.")
        research = self._research(None)
        await asyncio.to_thread(research.library.refresh)
        reread = await sources.read_again(last.answer, research, self._emit, last.id)
        return await asyncio.to_thread(Comparison(last.answer, reread, self._services.verifier).with_sources)

    async def _look(self, watch: Watch) -> list[Change]:
        services, search = self._services, watch.search
        space = self._spaces.get(search.space) if search.space else None
        message = Message(watch.question, within=self._scope(search, space), only_searches=True)
        research, before = self._research(space), self._watches.seen(watch)
        old, saved_as = self._last_answer(watch)
        familiar = await asyncio.to_thread(sources.as_last_seen, old, research, before.pages)
        intent = search.intent
        await asyncio.to_thread(research.in_step, message.within, self._emit)
        reread = await sources.read_again(old, research, self._emit, saved_as)
        sources.require_places(message.within.paths, old, reread)
        evidence = await self._evidence(research, intent, message, old, list(reread.documents))
        is_known = not is_computed(old) and evidence <= before.pages
        if (
            saved_as
            and not reread.failures
            and (
                (evidence == before.evidence and (evidence or is_computed(old)))
                or (is_known and all(reread.still_says(claim, old) for claim in sources.confirmed(old)))
            )
        ):
            with services.store.transaction():
                if not self._is_overtaken(watch, saved_as):
                    self._watches.record(watch, watch.conversation, before, 0)
            return []
        if reread.failures and not evidence:
            raise AssistantError("unreachable", min(reread.failures.values()))
        turn = await self._turn(replace(message, each=bool(old.table)), space)
        turn.intent, turn.gatherer.cited = intent, list(reread.documents)
        # These passed the gate when the watch was added. A further one must pass it anew.
        for query in _texts(intent, "web_search"):
            turn.gate.allow(query)
        await turn.prepare()
        new = await _answer(turn)
        seen = replace(await asyncio.to_thread(_seen, turn), evidence=evidence)
        standing: list[Claim] = []
        if not saved_as:
            # With its conversation, the last answer was deleted. The digests still tell if the sources differ.
            if is_computed(new):
                seen = replace(seen, evidence=await self._evidence(research, intent, message, new, []))
            is_same = seen.evidence == before.evidence if is_computed(new) else seen.pages == before.pages
            changes = [] if is_same else all_as_new(new)
        elif is_computed(old) or is_computed(new):
            changes = between_values(old, new)
        else:
            read = turn.gatherer.evidence.sources
            unseen = [source for source in read if not sources.digests([source.text]) <= before.pages]
            comparison = Comparison(old, reread, services.verifier, watch.question)
            changes, standing = await asyncio.to_thread(comparison.with_answer, new, unseen, familiar)
        with services.store.transaction():
            if self._is_overtaken(watch, saved_as):
                return []
            conversation = watch.conversation
            if not saved_as:  # Its conversation was deleted, so it starts afresh.
                conversation = self._save(None, watch.question, turn, new, search.space).conversation
            elif changes:
                told = as_answer(changes, new, old, standing)
                self._save(conversation, "What has changed?", turn, told, search.space)
            self._watches.record(watch, conversation, seen, len(changes))
        return changes

    def _scope(self, search: Search, space: Space | None) -> Filter:
        """A watch stores what it reads, so those of a space's files that were removed from the library stay out."""
        if space and space.paths:
            paths = tuple(filter(self._services.library.places.follows, space.paths))
            if not (paths or space.sites):
                raise AssistantError("removed", NOWHERE_TO_LOOK)
            space = replace(space, paths=paths)
        if search.stopped:
            raise AssistantError("removed", NOWHERE_TO_LOOK)
        asked = replace(self._services.filter(search.sites, (), search.since), paths=search.paths)
        return space.limit(asked) if space else asked

    def _is_overtaken(self, watch: Watch, saved_as: int) -> bool:
        """Whether another run has saved, and so told, an answer since this one began. Call it in the transaction."""
        now = self._watches.get(watch.id)
        last = self._last_answer(now)[1]
        if now.search != watch.search or last < saved_as:
            raise AssistantError("removed", "Something that it uses was erased while it ran. Run it again.")
        return last > saved_as

    def _last_answer(self, watch: Watch) -> tuple[Answer, int]:
        """With the id of its turn, or 0 if there is none. The user may have asked other things since."""
        turns = self._conversations.turns(watch.conversation or "")
        own = [(t.answer, t.id) for t in turns if t.answer and t.answer.watched]
        return own[-1] if own else (Answer(""), 0)

    async def _evidence(
        self, research: Research, intent: Intent, message: Message, old: Answer, cited: list[str]
    ) -> frozenset[str]:
        """Digests of what the model would be shown. A computed answer rests on every document in scope."""
        within, emit = message.within, self._emit
        own = await asyncio.to_thread(research.narrowed, within, message.text)
        if is_computed(old):
            held = map(research.library.stored, documents_in(research.library.store, own))
            return sources.digests(f"{d.url} {d.etag} {d.size}" for d in held if d and d.origin == "document")
        found = [
            await research.web(query, within, emit, asked=message.text, read=cited)
            for query in _texts(intent, "web_search")
        ]
        for text in _texts(intent, "search_library", "read_page", "summarise"):
            if is_web(text):
                found.append(await research.choose(message.text, (await research.open(text, emit))[1], emit))
            else:
                found.append(await research.local(text, own, emit, cached=False))
        room = Policy.of(last_known_profile(research.settings)).evidence(SHAPES[intent.shape].seconds)
        packed = [item for each in found for item in await asyncio.to_thread(pack, each, room)]
        return sources.digests(item.passage.text for item in packed)

    def _research(self, space: Space | None) -> Research:
        return replace(self._services.research_in(space), live=True)

    async def _turn(self, message: Message, space: Space | None, approve: Approver | None = None) -> Turn:
        services = self._services
        parts = (services.settings_in(space), await services.model(self._emit), self._research(space))
        return Turn(
            message,
            History(),
            *parts,
            services.verifier,
            self._emit,
            approve or refuse,
            attended=bool(approve),
        )

    def _save(
        self, conversation: str | None, said: str, turn: Turn, answer: Answer, space: str | None
    ) -> Answer:
        saved, library = self._conversations, turn.research.library
        read = {source.url for source in turn.gatherer.evidence.sources if source.origin == "document"}
        read |= {s.url for s in answer.sources if s.origin == "computed" and s.url.startswith("file:")}
        if not all(map(library.lookup, read)):
            raise AssistantError("removed", "A document was removed while it was being read. Run it again.")
        conversation = conversation or saved.create(WATCH_TITLE + said, space)
        answer = replace(answer, conversation=conversation, watched=True)
        saved.finish_turn(saved.begin_turn(conversation, said, space=space), answer, private=turn.is_private)
        return answer


async def _answer(turn: Turn) -> Answer:
    answer = await respond(turn, "direct")
    if answer.status == "declined":
        raise AssistantError("declined", answer.answer)
    return turn.with_details(answer)


def _repeatable(turn: Turn) -> tuple[Intent, str | None]:
    """The steps as later looks take them, and the period that the router read, which moves with the days."""
    steps, days = [], None
    for step in turn.intent.steps:
        arguments = dict(step.arguments) if isinstance(step.arguments, dict) else {}
        if since := arguments.pop("since", None):
            days = f"{(date.today() - date.fromisoformat(since)).days}d" if step.tool == "table" else days
        if step.tool == "web_search" and arguments["query"] not in turn.gate.sent:
            # It was kept local, and stays so.
            steps.append(Call("search_library", {"query": arguments["query"]}))
        else:
            steps.append(Call(step.tool, arguments))
    return replace(turn.intent, steps=tuple(steps)), days


def _texts(intent: Intent, *tools: str) -> list[str]:
    """The query or address of each step that uses one of these tools."""
    used = (step.arguments for step in intent.steps if step.tool in tools)
    return [next(iter(arguments.values())) for arguments in used if isinstance(arguments, dict)]


def _seen(turn: Turn) -> Seen:
    urls = [source.url for source in turn.gatherer.evidence.sources]
    return Seen(pages=sources.passages_of(urls, turn.research))
