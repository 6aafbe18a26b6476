"""Erasing an item, and everything that was derived from it.

Copies that the assistant made (cited passages, quotes, summaries, titles, output files) go at once.
Messages are the user's record: those that mention the item are returned, for the user to decide.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from assistant.core.answers import Answer, Source
from assistant.core.citing import cited_conversation, conversation_url
from assistant.library.library import Library
from assistant.library.places import is_within
from assistant.library.removal import Removal, carry_out, find_removal
from assistant.library.vectors import VectorIndex
from assistant.library.zim import file_path
from assistant.memory.conversations import UNTITLED, Conversations, Mention, SavedTurn
from assistant.memory.facts import OVERHEARD, Fact, Facts
from assistant.memory.in_flight import context_address, fact_address, mark_erased
from assistant.memory.outputs import Outputs
from assistant.memory.traces import Gist, Wording, is_distinctive
from assistant.store.database import Store
from assistant.text.plain import one_line
from assistant.text.sentences import sentences
from assistant.text.words import words

REMOVED = "Removed source"
_QUOTABLE_WORDS = 5


class Eraser:
    def __init__(self, store: Store, library: Library, vectors: VectorIndex) -> None:
        self._store = store
        self._library = library
        self._vectors = vectors
        self._conversations = Conversations(store)
        self._facts = Facts(store)
        self.outputs = Outputs(store.home)

    def preview(self, facts: Sequence[Fact]) -> list[str]:
        """A line for each thing that forgetting these facts would erase."""
        self._store.require_writable()
        going = self.with_earlier_versions(facts)
        turns = {turn.id: turn for fact in going for turn in self._turns_stating(fact)}
        return [
            *(f"{fact.id}: {fact.text}" + " (replaced)" * bool(fact.superseded) for fact in going),
            *(f"The message “{one_line(turn.message, 100)}”, and its answer" for turn in turns.values()),
            *(f"The file {file}" for file in self.outputs.holding(Wording(fact.text for fact in going))),
        ]

    def with_earlier_versions(self, facts: Sequence[Fact]) -> list[Fact]:
        return list(
            dict.fromkeys(v for fact in facts for v in (fact, *self._facts.earlier_versions(fact.id)))
        )

    def forget_facts(self, ids: Iterable[int | str]) -> list[Mention]:
        """Their earlier versions go with them, and so do the turns in which the user asked to remember them."""
        facts = self.with_earlier_versions([self._facts.get(id) for id in ids])
        if not facts:
            return []
        wording, gists = Wording(fact.text for fact in facts), [Gist(fact.text) for fact in facts]

        def mentions(text: str, private: bool) -> bool:
            return any(gist.is_in(text, private=private) for gist in gists)

        def cites(source: Source, turn: int) -> bool:
            copy = f"{source.title}\n{source.text}"
            if cited_conversation(source.url):
                return wording.is_in(copy) or mentions(copy, False)
            return not source.url.startswith("http") and wording.is_in(source.text)

        self._store.require_room()
        self.outputs.delete(self.outputs.holding(wording))
        with self._store.erasing():
            mark_erased(self._store, [fact_address(fact.id) for fact in facts])
            self._detach(wording)
            for fact in facts:
                self._store.change("DELETE FROM facts WHERE id = ?", fact.id)
                self._delete_turns(fact.conversation or "", [turn.id for turn in self._turns_stating(fact)])
            return self._sweep(wording, mentions, cites)

    def _turns_stating(self, fact: Fact) -> list[SavedTurn]:
        """A fact that was said in passing came with a question, whose answer the user may want to keep."""
        if not fact.conversation or OVERHEARD in {v.source for v in self.with_earlier_versions([fact])}:
            return []
        wording = Wording([fact.text])
        return [turn for turn in self._conversations.turns(fact.conversation) if wording.is_in(_said(turn))]

    def delete_conversation(self, id: str) -> list[Mention]:
        """Facts learnt in it stay: they are items of their own, which the user asked to keep."""
        conversation = self._conversations.resolve(id)
        messages = [turn.message for turn in self._conversations.turns(conversation)]
        wording = Wording(s for message in messages for s in sentences(message) if is_distinctive(s))
        gists = [Gist(fact.text) for fact in self._facts.items() if fact.conversation == conversation]
        with self._store.erasing():
            self._store.change("DELETE FROM turns WHERE conversation = ?", conversation)
            mentions = self._sweep(
                Wording([]),
                mentions=lambda text, private: (
                    wording.is_in(text) or any(gist.is_in(text, private=private) for gist in gists)
                ),
                cites=lambda source, turn: cited_conversation(source.url) == conversation,
            )
            self._delete_conversation(conversation)
        return mentions

    def remove_documents(self, names: Iterable[int | str]) -> list[Mention]:
        return self.remove(self.find_removal(names))

    def find_removal(self, names: Iterable[int | str]) -> Removal:
        """For ids, addresses, files and folders. A name that means nothing is an error."""
        self._store.require_writable()

        def is_cited(url: str) -> bool:
            quoted = json.dumps(url, ensure_ascii=False)[:-1]
            return any(
                self._store.value(
                    "SELECT 1 FROM turns WHERE instr(answer, ?) LIMIT 1", f'"url": {quoted}{end}'
                )
                for end in ('"', "#", *"/" * url.startswith("file:"))
            )

        return find_removal(self._library, map(str, names), is_cited)

    def remove(self, removal: Removal) -> list[Mention]:
        """Erasing rewrites the database, so several go together. The original files are not touched."""
        library = self._library
        texts = [library.document(id).text for id in removal.documents if library.stored(id)]
        held = Wording(_quotable(texts))
        # Of a file that was edited or deleted, only the cited copies still tell what it said.
        wording = Wording(_quotable([*texts, *(copy.text for copy in self._copies(removal, held))]))
        # A name that another file has taken is that file's now.
        urls = {url for url in removal.urls if not (i := library.lookup(url)) or i.id in removal.documents}
        paths = [*removal.paths, *(str(file_path(url)) for url in urls if url.startswith("file:"))]
        self._store.require_room()
        self.outputs.delete(self.outputs.holding(wording))
        with self._store.erasing():
            mark_erased(self._store, removal.urls)
            self._detach(wording, paths)
            mentions = self._sweep(
                wording,
                mentions=lambda text, private: any(url in text for url in urls),
                cites=lambda source, turn: self._is_copy(source, turn, removal, held),
            )
            carry_out(library, removal)
        self._vectors.erase_deleted()
        return mentions

    def _copies(self, removal: Removal, held: Wording) -> list[Source]:
        return [
            source
            for conversation in self._conversations.items()
            for turn in self._conversations.turns(conversation.id)
            for source in (turn.answer.sources if turn.answer else ())
            if self._is_copy(source, turn.id, removal, held)
        ]

    def _is_copy(self, source: Source, turn: int, removal: Removal, held: Wording) -> bool:
        url = source.url.partition("#")[0]
        if not url.startswith("file:"):
            return source.url in removal.urls or url in removal.urls
        bearer = self._library.former_names.bearer(url, turn)
        if bearer in removal.documents or (bearer is None and removal.covers(url)):
            return True
        if bearer and self._library.stored(bearer):
            return False
        # No rename was seen, as when a file is saved under a new name. What it says shows it to be the same.
        said = [held.is_in(sentence) for sentence in sentences(source.text) if is_distinctive(sentence)]
        return 2 * sum(said) > len(said)

    def delete_mentions(self, mentions: Sequence[Mention]) -> None:
        """Delete each turn, question and answer together, and any conversation that this empties."""
        if not mentions:
            return
        with self._store.erasing():
            for conversation in {mention.conversation for mention in mentions}:
                self._delete_turns(conversation, [m.turn for m in mentions if m.conversation == conversation])

    def _sweep(
        self, wording: Wording, mentions: Callable[[str, bool], bool], cites: Callable[[Source, int], bool]
    ) -> list[Mention]:
        """Remove the copies from every conversation, and list the turns that still mention the item."""

        def refers(text: str, private: bool = False) -> bool:
            return wording.is_in(text) or mentions(text, private)

        found = []
        for conversation in self._conversations.items():
            title = conversation.title
            if refers(title):
                self._conversations.rename(conversation.id, title := UNTITLED)
            touched = refers(self._conversations.summary(conversation.id)[0], private=True)
            for turn in self._conversations.turns(conversation.id):
                cited = [s for s in (turn.answer.sources if turn.answer else ()) if cites(s, turn.id)]
                if turn.answer and (clean := _redacted(turn.answer, refers, cited)) != turn.answer:
                    self._conversations.rewrite_answer(turn.id, clean, private=turn.private)
                if cited or refers(_said(turn), turn.private):
                    parts = (part for part in sentences(_said(turn)) if refers(part, turn.private))
                    found.append(
                        Mention(conversation.id, title, turn.id, one_line(next(parts, turn.message)))
                    )
                    touched = True
                    mark_erased(self._store, [conversation_url(conversation.id, turn.id)])
            if touched:
                mark_erased(self._store, [context_address(conversation.id)])
                self._conversations.set_summary(conversation.id, "", 0)
        return found

    def _detach(self, wording: Wording, paths: Sequence[str] = ()) -> None:
        """A later turn reads a conversation's attachments again, which would bring the text back."""
        for turn, stored in self._store.rows(
            "SELECT id, attachments FROM turns WHERE attachments IS NOT NULL"
        ):
            attached = json.loads(stored)
            files = [f for f in attached.get("files", []) if not any(is_within(f, path) for path in paths)]
            piped = "" if wording.is_in(attached.get("piped") or "") else attached.get("piped", "")
            if (files, piped) != (attached.get("files", []), attached.get("piped", "")):
                kept = json.dumps(attached | {"files": files, "piped": piped})
                self._store.change("UPDATE turns SET attachments = ? WHERE id = ?", kept, turn)

    def _delete_turns(self, conversation: str, doomed: list[int]) -> None:
        turns = self._conversations.turns(conversation)
        kept = [turn for turn in turns if turn.id not in doomed]
        if len(kept) == len(turns):
            return
        if not kept:
            self._delete_conversation(conversation)
            return
        for turn in doomed:
            self._uncite(conversation, turn)
            self._store.change("DELETE FROM turns WHERE id = ?", turn)
        self._conversations.set_summary(conversation, "", 0)
        if kept[0] != turns[0]:
            self._conversations.rename(conversation, kept[0].message)

    def _delete_conversation(self, conversation: str) -> None:
        self.outputs.delete_folder(conversation)
        self._uncite(conversation)
        self._store.change("DELETE FROM conversations WHERE id = ?", conversation)

    def _uncite(self, conversation: str, turn: int | None = None) -> None:
        """Remove the copies that answers keep of a conversation, or of one of its turns."""
        url = conversation_url(conversation, turn)
        mark_erased(self._store, [url, context_address(conversation)])

        def cites(source: Source) -> bool:
            return url in (source.url, source.url.partition("#")[0])

        for (citing,) in self._store.rows(
            "SELECT DISTINCT conversation FROM turns WHERE instr(answer, ?)", url
        ):
            for saved in self._conversations.turns(citing):
                if saved.answer and (cited := list(filter(cites, saved.answer.sources))):
                    clean = _redacted(saved.answer, lambda text: False, cited)
                    self._conversations.rewrite_answer(saved.id, clean, private=saved.private)


def _quotable(texts: Iterable[str]) -> list[str]:
    quotable: list[str] = []
    for text in texts:
        distinctive = list(filter(is_distinctive, sentences(text)))
        # A heading such as "Annual sales report" may stand in any text by chance.
        quotable += [s for s in distinctive if len(words(s)) >= _QUOTABLE_WORDS] or distinctive
    return quotable


def _said(turn: SavedTurn) -> str:
    answer = turn.answer or Answer("")
    return "\n".join([turn.message, answer.answer, *(claim.text for claim in answer.claims)])


def _redacted(answer: Answer, refers: Callable[[str], bool], cited: Sequence[Source]) -> Answer:
    """Citation numbers stay, so that the answer still reads correctly."""
    gone = {source.n for source in cited}
    urls = {source.url for source in cited}
    return replace(
        answer,
        table=answer.table
        and replace(answer.table, rows=[r for r in answer.table.rows if r.url not in urls]),
        sources=[Source(s.n, "", REMOVED, "", origin=s.origin) if s.n in gone else s for s in answer.sources],
        claims=[
            replace(claim, quote="", reason="")
            if gone.intersection(claim.sources) or refers(claim.quote)
            else claim
            for claim in answer.claims
        ],
        queries=[query for query in answer.queries if not refers(query)],
        notices=[notice for notice in answer.notices if not refers(notice)],
    )
