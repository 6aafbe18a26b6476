"""Bringing in conversations and facts from a file. Doing it twice adds nothing."""

import json
from collections import defaultdict, deque
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from assistant.core.errors import AssistantError, UsageError
from assistant.core.events import Emit, Notice, Progress
from assistant.memory import archives
from assistant.memory.conversations import Conversations, SavedTurn, as_title
from assistant.memory.facts import Facts, checked, spelling
from assistant.store.database import now
from assistant.text.plain import one_line, printable


@dataclass
class Imported:
    """`failed` holds a name and a reason for each."""

    added: int = 0
    unchanged: int = 0
    failed: list[tuple[str, str]] = field(default_factory=list)


def import_conversations(conversations: Conversations, file: Path, emit: Emit) -> Imported:
    """A conversation that has grown since it was imported gains its new turns and answers, and counts as added."""
    report, entries = Imported(), archives.entries(file)
    unanswered = 0
    for number, entry in enumerate(entries, 1):
        emit(Progress("Importing conversations", number, len(entries)))
        try:
            archived = archives.conversation(entry)
        except ValueError as reason:
            title = entry.get("title") if isinstance(entry, dict) else ""
            report.failed.append((one_line(str(title or f"entry {number}"), 60), str(reason)))
            continue
        unanswered += sum(turn.answer is None for turn in archived.turns)
        if _merge(conversations, archived):
            report.added += 1
        else:
            report.unchanged += 1
    if unanswered:
        emit(
            Notice(
                f"Messages with no answer in {file.name}: {unanswered:,}. A later import can fill them in."
            )
        )
    return report


def import_facts(facts: Facts, file: Path) -> Imported:
    """Our export, a JSON list of texts, or one fact a line. Nothing that is already known is replaced."""
    report, store = Imported(), facts.store
    with store.transaction():
        known = {spelling(fact.text) for fact in facts.items(superseded=True)}
        ids: dict[Any, int] = {}
        successors: dict[int, Any] = {}
        for number, entry in enumerate(_fact_entries(file), 1):
            entry = entry if isinstance(entry, dict) else {"text": entry}
            try:
                if not isinstance(entry.get("text"), str):
                    raise UsageError("It has no text.")
                text = checked(entry["text"])
            except UsageError as error:
                report.failed.append((f"fact {number}", error.message))
                continue
            learnt = archives.moment(entry.get("learnt"))
            if spelling(text) in known:
                report.unchanged += 1
                continue
            added = ids[str(entry.get("id"))] = store.change(
                "INSERT INTO facts (text, learnt, source, conversation, used, superseded, space) "
                "VALUES (?, ?, ?, (SELECT id FROM conversations WHERE id = ?), ?, ?, ?)",
                *(text, learnt or now(), one_line(str(entry.get("source") or f"imported from {file.name}"))),
                str(entry.get("conversation")),
                *(archives.moment(entry.get(key)) for key in ("used", "superseded")),
                one_line(str(entry.get("space") or "")) or None,
            )
            if not learnt:  # An export may hold one wording twice: Leeds, then York, then Leeds again.
                known.add(spelling(text))
            if entry.get("superseded") and entry.get("superseded_by"):
                successors[added] = str(entry["superseded_by"])
            report.added += 1
        for old, new in successors.items():
            store.change("UPDATE facts SET superseded_by = ?1 WHERE id = ?2 AND id != ?1", ids.get(new), old)
    return report


def _fact_entries(file: Path) -> list[Any]:
    text = archives.read_text(file).strip()
    if "\0" in text:
        raise AssistantError("file", f"{file} is not text. Give JSON, or one fact a line.")
    if file.suffix.lower() != ".json" and not text.startswith(("{", "[")):
        lines = (line.strip().removeprefix("- ").removeprefix("* ") for line in printable(text).split("\n"))
        return list(filter(None, lines))
    data = archives.parse(text, file)
    entries = data.get("items") if isinstance(data, dict) else data
    if not isinstance(entries, list):
        raise AssistantError(
            "file", f"{file} holds no list of facts. An export of the memories shows the form."
        )
    return entries


def _merge(conversations: Conversations, archived: archives.Archived) -> bool:
    store = conversations.store
    with store.transaction():
        held: dict[str, deque[SavedTurn]] = defaultdict(deque)
        for known in conversations.turns(archived.id):
            held[known.message].append(known)
        created, added = archived.created or now(), False
        for turn in archived.turns:
            created = turn.created or created
            answer = turn.answer and replace(turn.answer, conversation=archived.id)
            if held[turn.message]:
                known = held[turn.message].popleft()
                if answer and known.answer is None:
                    conversations.rewrite_answer(known.id, answer, private=known.private or turn.private)
                    added = True
                continue
            saved = json.dumps(answer.to_json(), ensure_ascii=False) if answer else None
            store.change(
                "INSERT INTO conversations (id, title, updated) VALUES (?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET updated = max(updated, excluded.updated)",
                *(archived.id, as_title(archived.title or turn.message), min(created, now())),
            )
            store.change(
                "INSERT INTO turns (conversation, created, private, message, answer) VALUES (?, ?, ?, ?, ?)",
                *(archived.id, created, turn.private, turn.message, saved),
            )
            added = True
    return added
