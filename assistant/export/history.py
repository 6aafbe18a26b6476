"""A conversation as a file to keep or share."""

import json
from dataclasses import asdict
from typing import Any, Literal
from urllib.parse import quote

from assistant.core.answers import Source
from assistant.core.errors import UsageError
from assistant.memory.conversations import Conversations, SavedTurn
from assistant.memory.facts import Facts
from assistant.text.inert import inert
from assistant.text.plain import literal, one_line, printable


def export(conversations: Conversations, id: str, format: Literal["markdown", "json"]) -> str:
    conversation = conversations.get(conversations.resolve(id))
    turns = conversations.turns(conversation.id)
    if format == "markdown":
        return printable("\n\n".join([f"# {_plain(conversation.title)}", *map(_turn, turns)])) + "\n"
    if format != "json":
        raise UsageError(f"There is no export format “{one_line(format)}”. Choose markdown or json.")
    details = {
        "messages": conversations.messages(conversation.id),
        "turns": [
            {
                "created": t.created,
                "message": t.message,
                "answer": t.answer.to_json() if t.answer else None,
                "private": t.private,
            }
            for t in turns
        ],
    }
    return json.dumps(asdict(conversation) | details, ensure_ascii=False, indent=2) + "\n"


def export_facts(facts: Facts) -> dict[str, Any]:
    return {"items": [asdict(fact) for fact in facts.items(superseded=True)]}


def _turn(turn: SavedTurn) -> str:
    blocks = [f"## You ({turn.created})", inert(turn.message), "## Assistant"]
    if not turn.answer:
        return "\n\n".join([*blocks, "*No answer was saved.*"])
    blocks.append(inert(turn.answer.answer))
    if turn.answer.status != "complete":
        blocks.append(f"*This answer ended as: {turn.answer.status}.*")
    blocks.append("\n".join(map(_source, turn.answer.sources)))
    blocks += [f"*{_plain(notice)}*" for notice in turn.answer.notices]
    return "\n\n".join(filter(None, blocks))


def _source(source: Source) -> str:
    name = _plain(source.title or source.url)
    if source.url.startswith(("http://", "https://", "file://")):
        name = f"[{name}]({quote(source.url, safe='%/:?#@!$&*+,;=~')})"
    name += f", {_plain(source.byline)}" if source.byline else ""
    page = f", {source.place}" if source.place else ""
    read = f" (read {source.retrieved[:10]})" if source.retrieved else ""
    passage = f"\n  > {_plain(source.text)}" if source.text else ""
    return f"- \\[{source.n}\\] {name}{page}{read}{passage}"


def _plain(text: str) -> str:
    """Titles and passages come from pages, and must not become links, images or HTML."""
    return literal(one_line(text, 2000))
