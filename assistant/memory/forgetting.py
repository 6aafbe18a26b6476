"""Deleting the facts and turns of an erasure, and the copies that other turns keep. Call it in the transaction."""

from dataclasses import replace
from pathlib import Path

from assistant.core.citing import cited_conversation, conversation_url
from assistant.library.library import Library
from assistant.memory.conversations import UNTITLED, Conversations, SavedTurn, is_titled_after
from assistant.memory.copies import Copies
from assistant.memory.erasure import Erasure
from assistant.memory.facts import EDITED, OVERHEARD, Fact
from assistant.memory.in_flight import context_address, fact_address, mark_erased
from assistant.memory.mentions import said_in
from assistant.memory.outputs import Outputs
from assistant.memory.traces import Wording
from assistant.store.database import Store


def turn_stating(fact: Fact, conversations: Conversations) -> SavedTurn | None:
    """The turn in which the user asked to remember it.

    A fact that was said in passing came with a question, whose answer the user may want to keep.
    """
    if not fact.conversation or fact.source in (OVERHEARD, EDITED):
        return None
    wording = Wording([fact.text])
    earlier = [turn for turn in conversations.turns(fact.conversation) if turn.created <= fact.learnt]
    return next((turn for turn in reversed(earlier) if wording.is_in(said_in(turn))), None)


def take_in_dependents(erasure: Erasure, store: Store, outputs: Outputs) -> None:
    """Add the conversations that lose all their turns, and the files that belong only to what goes."""
    conversations = Conversations(store)
    for conversation in _conversations_of(erasure.turns, store):
        turns = conversations.turns(conversation)
        if all(turn.id in erasure.turns for turn in turns):
            erasure.conversations.add(conversation)
        for file in outputs.of(conversation):
            owners = {turn.id for turn in turns if _has_file(turn, file)}
            if owners and owners <= erasure.turns:
                erasure.files.add(file)
    for conversation in erasure.conversations:
        erasure.files.update(outputs.of(conversation))


def forget(erasure: Erasure, library: Library) -> None:
    store, conversations = library.store, Conversations(library.store)
    touched = _conversations_of(erasure.turns, store)
    addresses = [
        *(fact_address(fact.id) for fact in erasure.facts),
        *erasure.removal.urls,
        *(file.absolute().as_uri() for file in erasure.files),
        *map(conversation_url, erasure.conversations),
    ]
    for turn in list(Copies(library, erasure).in_turns()):
        if turn.clean != turn.saved:
            conversations.replace_turn(turn.clean)
            touched.add(turn.conversation.id)
            addresses.append(conversation_url(turn.conversation.id, turn.saved.id))
    for conversation in _conversations_of(erasure.turns, store):
        addresses += [conversation_url(conversation, turn) for turn in erasure.turns]
    # A summary can be written again from the turns, so any that may hold the words is dropped.
    summaries = store.rows("SELECT id, summary FROM conversations WHERE summary != ''")
    touched |= {conversation for conversation, summary in summaries if erasure.wording.is_in(summary)}
    for conversation in touched | erasure.conversations:
        conversations.set_summary(conversation, "", 0)
        addresses.append(context_address(conversation))
    mark_erased(store, addresses)
    for conversation, title in _new_titles(erasure, conversations).items():
        _retitle(conversation, title, conversations)
    for turn, url, content in store.rows("SELECT turn, url, digest FROM turn_files"):
        if content in erasure.digests or erasure.removal.covers(url):
            store.change("DELETE FROM turn_files WHERE turn = ? AND url = ?", turn, url)
    _delete(store, "facts", {fact.id for fact in erasure.facts})
    _delete(store, "turns", erasure.turns)
    _delete(store, "conversations", erasure.conversations)


def _new_titles(erasure: Erasure, conversations: Conversations) -> dict[str, str]:
    """A title that the user gave stays, unless the user ticked it."""
    titles = dict.fromkeys(erasure.titles - erasure.conversations, UNTITLED)
    for conversation in _conversations_of(erasure.turns, conversations.store) - erasure.conversations:
        turns = conversations.turns(conversation)
        if turns[0].id in erasure.turns and is_titled_after(conversations.get(conversation).title, turns[0]):
            titles[conversation] = next(turn.message for turn in turns if turn.id not in erasure.turns)
    return titles


def _retitle(conversation: str, title: str, conversations: Conversations) -> None:
    """Answers that cite a conversation keep a copy of its title."""
    conversations.rename(conversation, title)
    title = conversations.get(conversation).title
    for citing in conversations.store.column(
        "SELECT DISTINCT conversation FROM turns WHERE instr(answer, ?)", conversation_url(conversation)
    ):
        for turn in conversations.turns(citing):
            if not turn.answer:
                continue
            sources = [
                replace(source, title=title) if cited_conversation(source.url) == conversation else source
                for source in turn.answer.sources
            ]
            if sources != turn.answer.sources:
                conversations.replace_turn(replace(turn, answer=replace(turn.answer, sources=sources)))


def _has_file(turn: SavedTurn, file: Path) -> bool:
    if file.absolute() in turn.attached.files:
        return True
    return bool(turn.answer and (str(file) in turn.answer.files or str(file) in turn.answer.answer))


def _conversations_of(turns: set[int], store: Store) -> set[str]:
    listed = "SELECT conversation FROM turns WHERE id IN (SELECT value FROM json_each(?))"
    return set(store.column(listed, turns))


def _delete(store: Store, table: str, ids: set[int] | set[str]) -> None:
    store.change(f"DELETE FROM {table} WHERE id IN (SELECT value FROM json_each(?))", ids)
