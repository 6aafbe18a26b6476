"""Reading conversations that were exported: by us, ChatGPT or Open WebUI, or as a plain list."""

import hashlib
import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from assistant.core.answers import Answer
from assistant.core.errors import AssistantError
from assistant.formats.text import decode
from assistant.text.plain import printable

MAX_BYTES = 500_000_000
_ANSWER = TypeAdapter(Answer)
_OUR_ID = re.compile(r"[0-9a-f]{10}")
_CHATGPT_FILE = re.compile(r"(?:.*/)?conversations(?:-\d+)?\.json")
# ChatGPT's citation marks, in private-use characters; Open WebUI's folded reasoning and tool calls.
_NOT_SAID = re.compile(r'(?s)\ue200[^\ue201]{0,500}\ue201|<details type="\w+".*?(?:</details>|\Z)')


@dataclass(frozen=True)
class ArchivedTurn:
    created: str | None
    message: str
    answer: Answer | None = None
    private: bool = False


@dataclass(frozen=True)
class Archived:
    """`id` is the same each time that the conversation is exported."""

    id: str
    title: str
    created: str | None
    turns: list[ArchivedTurn]


def read_text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            if file.stat().st_size > MAX_BYTES or len(data := stream.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise _too_large(file)
        return decode(data).removeprefix("\ufeff") if data else ""
    except OSError as error:
        raise AssistantError("file", f"{file} cannot be read: {error.strerror}. Check the path.") from None


def parse(text: str, file: Path) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise AssistantError("file", f"{file} is not valid JSON: {error}. Export it again.") from None


def entries(file: Path) -> list[Any]:
    """One for each conversation, not yet checked."""
    documents = [
        parse(text, file) for text in (_unzipped(file) if zipfile.is_zipfile(file) else [read_text(file)])
    ]
    if not documents or not all(isinstance(document, list | dict) for document in documents):
        raise AssistantError("file", f"{file} holds no conversations. Give a JSON export, or ChatGPT's zip.")
    return [entry for found in documents for entry in (found if isinstance(found, list) else [found])]


def conversation(entry: Any) -> Archived:
    """Raises `ValueError`, with the reason."""
    try:
        archived = _conversation(entry)
    except (KeyError, TypeError, AttributeError, IndexError, ValueError):
        raise ValueError("it is not a conversation in a known format") from None
    if not archived.turns:
        raise ValueError("it has no messages")
    return archived


def moment(value: Any) -> str | None:
    """ISO 8601, or seconds or milliseconds since 1970, as the time that we store."""
    try:
        if isinstance(value, int | float):
            at = datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        else:
            at = datetime.fromisoformat(value).astimezone(UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return None
    return at.isoformat(timespec="seconds").replace("+00:00", "Z")


def _conversation(entry: dict[str, Any]) -> Archived:
    chat = entry.get("chat") or entry
    if isinstance(entry.get("turns"), list):
        turns = [_our_turn(turn) for turn in entry["turns"]]
    elif "mapping" in entry:
        nodes = _branch(entry["mapping"], entry.get("current_node"), "parent")
        turns = _paired(_from_chatgpt(node["message"] for node in nodes if node.get("message")))
    else:
        tree = chat.get("history") or {}
        messages = _branch(tree.get("messages") or {}, tree.get("currentId"), "parentId") or chat["messages"]
        turns = _paired((m["role"], _said(m), m.get("timestamp") or m.get("created")) for m in messages)
    title = str(entry.get("title") or chat.get("title") or "")
    began = [entry.get(key) for key in ("created", "create_time", "created_at")] + [chat.get("timestamp")]
    given = str(entry.get("conversation_id") or entry.get("id") or "")
    # Without an id or a date, only the whole text tells two conversations apart.
    said = [turn.message for turn in turns[:1]] if any(began) else [f"{t.message} {t.answer}" for t in turns]
    identity = json.dumps(given or [title, began, said])
    id = given if _OUR_ID.fullmatch(given) else hashlib.sha256(identity.encode()).hexdigest()[:10]
    return Archived(id, title, next(filter(None, map(moment, began)), None), turns)


def _our_turn(turn: dict[str, Any]) -> ArchivedTurn:
    answer = _ANSWER.validate_python(turn["answer"]) if turn.get("answer") else None
    if answer:  # The first release's exports have no verdicts.
        claims = [
            replace(claim, verdict="supported") if claim.supported else claim for claim in answer.claims
        ]
        answer = replace(answer, claims=claims)
    # An export that does not say may hold words from documents, which must stay out of queries.
    return ArchivedTurn(
        moment(turn.get("created")), printable(turn["message"]), answer, bool(turn.get("private", True))
    )


def _branch(nodes: dict[str, Any], leaf: str | None, parent: str) -> list[Any]:
    """An edit or a second try forks a conversation. This is the branch that was last on screen."""
    path: dict[str, Any] = {}
    key = leaf if leaf in nodes else next(reversed(nodes), None)
    while key in nodes and key not in path:
        path[key] = nodes[key]
        key = nodes[key].get(parent)
    return list(path.values())[::-1]


def _said(message: dict[str, Any]) -> Any:
    """From 0.10 Open WebUI may keep an answer only in `output`, beside reasoning and tool calls."""
    content = message.get("content")
    if _NOT_SAID.sub("", content).strip() if isinstance(content, str) else content:
        return content
    items = [item for item in message.get("output") or () if item.get("type") == "message"]
    return [part for item in items for part in item.get("content") or ()] or content


def _from_chatgpt(messages: Iterable[dict[str, Any]]) -> Iterator[tuple[str, Any, Any]]:
    for message in messages:
        hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
        if not hidden and message.get("recipient") in (None, "all"):
            yield (
                message["author"]["role"],
                (message.get("content") or {}).get("parts"),
                message.get("create_time"),
            )


def _paired(messages: Iterable[tuple[str, Any, Any]]) -> list[ArchivedTurn]:
    """System prompts, tool results and pictures are left out."""
    turns: list[ArchivedTurn] = []
    for role, content, at in messages:
        parts = content if isinstance(content, list) else [content or ""]
        text = "\n".join(part.get("text") or "" if isinstance(part, dict) else part or "" for part in parts)
        text = printable(text if role == "user" else _NOT_SAID.sub("", text)).strip()
        if text and role == "user":
            turns.append(ArchivedTurn(moment(at), text))
        elif text and role == "assistant":
            last = turns.pop() if turns else ArchivedTurn(moment(at), "")
            turns.append(replace(last, answer=Answer(f"{last.answer}\n\n{text}" if last.answer else text)))
    return turns


def _unzipped(file: Path) -> list[str]:
    try:
        with zipfile.ZipFile(file) as archive:
            names = sorted(filter(_CHATGPT_FILE.fullmatch, archive.namelist()))
            if sum(archive.getinfo(name).file_size for name in names) > MAX_BYTES:
                raise _too_large(file)
            return [decode(archive.read(name)) for name in names]
    except (zipfile.BadZipFile, zlib.error, OSError, RuntimeError, EOFError) as error:
        raise AssistantError("file", f"{file} cannot be unpacked: {error}. Download it again.") from None


def _too_large(file: Path) -> AssistantError:
    return AssistantError(
        "file", f"{file} holds over {MAX_BYTES // 10**6} MB. Split it, and import each part."
    )
