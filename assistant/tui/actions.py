"""What each slash command does."""

import asyncio
import difflib
import os
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from assistant.agents.registry import STRATEGIES
from assistant.app.adding import take_back
from assistant.app.attachments import files_for
from assistant.app.browsing import sites_in
from assistant.app.configuring import model_choices
from assistant.app.session import WAYS
from assistant.core import events
from assistant.core.errors import AssistantError, UsageError
from assistant.export.content import title
from assistant.export.history import export
from assistant.export.saving import save, write
from assistant.setup.inventory import short_name
from assistant.text.words import words
from assistant.tui import subjects
from assistant.tui.chat import Chat
from assistant.tui.commands import COMMANDS, parse
from assistant.tui.screens.context import ContextScreen
from assistant.tui.screens.dialogs import Picker, TextQuestion, ask
from assistant.tui.screens.help import HelpScreen
from assistant.tui.stored.history import HistoryScreen
from assistant.tui.stored.library import LibraryScreen, add_documents, paths_in
from assistant.tui.stored.memory import MemoryScreen
from assistant.tui.themes import DARK, LIGHT

_OTHER_MODEL = "another model"
_STRATEGY_HELP = {
    "auto": "Let the assistant choose",
    "direct": "One search, then the answer: the quickest",
    "tools": "The model calls tools natively",
    "react": "Think, act, observe, and repeat",
    "code": "The model writes Python that calls tools",
    "plan": "Plan the steps, then carry them out",
    "greedy": "Tree search: follow the best step",
    "astar": "Tree search: best path first",
    "mcts": "Tree search: Monte Carlo",
}


async def dispatch(chat: Chat, text: str) -> None:
    command = parse(text)
    if command is None:
        chat.send(text)
        return
    name, argument = command
    if name not in COMMANDS:
        close = difflib.get_close_matches(name, COMMANDS, n=1)
        fix = f"Did you mean /{close[0]}?" if close else "/help lists them."
        raise UsageError(f"There is no command /{name}. {fix}")
    if COMMANDS[name].needs_argument and not argument:
        raise UsageError(f"/{name} needs more: {COMMANDS[name].usage}")
    if pending := HANDLERS[name](chat, argument):
        await pending
    chat.show_choices()


def _way(name: str, chat: Chat, text: str) -> None:
    if text:
        chat.send(text, way=name, typed=f"/{name} {text}")
    else:
        chat.way = name
        undo = "" if name == "auto" else " /auto undoes it."
        chat.app.tell(f"From now on: {COMMANDS[name].help.lower()}.{undo}")


async def _strategy(chat: Chat, name: str) -> None:
    choices = {choice: _STRATEGY_HELP[choice] for choice in ("auto", *STRATEGIES)}
    chosen = name or await ask(chat.app, Picker("Strategy", choices, chat.strategy or "auto"))
    if chosen is None:
        return
    if chosen not in choices:
        raise UsageError(f"There is no strategy “{chosen}”. Choose from {', '.join(choices)}.")
    chat.strategy = None if chosen == "auto" else chosen


async def _model(chat: Chat, name: str) -> None:
    chat.require_idle()
    if not name:
        settings = chat.services.settings
        choices = {
            m.name: m.about if m.installed else f"get {m.about}" for m in await model_choices(settings)
        }
        picker = Picker("Model", choices | {_OTHER_MODEL: "by its name"}, short_name(settings.model))
        name = await ask(chat.app, picker) or ""
    if name == _OTHER_MODEL:
        name = await ask(chat.app, TextQuestion("The model's name, such as qwen3:8b")) or ""
    if name:
        await chat.backend.choose_model(name)


def _offline(chat: Chat, state: str) -> None:
    if state not in ("", "on", "off"):
        raise UsageError("/offline takes on, off, or nothing to switch.")
    chat.require_idle()
    chat.backend.change(offline=state == "on" if state else not chat.services.settings.offline)


async def _add(chat: Chat, targets: str) -> None:
    chat.app.transcript.note(await add_documents(chat, targets))


def _file(chat: Chat, names: str) -> None:
    if not names and not chat.files:
        raise UsageError("Name the file to attach: /file PATH")
    files = files_for("", [Path(name).absolute() for name in paths_in(names)])
    chat.files = list(dict.fromkeys([*chat.files, *files])) if files else []


async def _in(chat: Chat, names: str) -> None:
    """Each of the three limits holds until its command is given with nothing after it."""
    try:
        chosen = await asyncio.to_thread(chat.services.filter, (), [names] if names else [], None)
    except AssistantError:
        chosen = await asyncio.to_thread(chat.services.filter, (), paths_in(names), None)
    chat.within = replace(chat.within, paths=chosen.paths)


def _site(chat: Chat, names: str) -> None:
    chat.within = replace(chat.within, sites=chat.services.filter(sites_in(names), (), None).sites)


def _since(chat: Chat, day: str) -> None:
    chat.within = replace(chat.within, since=chat.services.filter((), (), day).since)


def _sources(chat: Chat, number: str) -> None:
    if number and not (number.isdecimal() and len(number) < 5):
        raise UsageError("/sources takes the number of a citation, such as /sources 2.")
    chat.turn_in_view().action_source(int(number) if number else None)


def _context(chat: Chat, _: str) -> None:
    trail = chat.turn_in_view().exchange.state.trail
    if not any(isinstance(event, events.Prompted) for event in trail):
        raise UsageError(
            "No prompt to show: that turn called no model, or was saved before this window opened."
        )
    chat.app.push_screen(ContextScreen(trail))


async def _tools(chat: Chat, _: str) -> None:
    settings = chat.services.settings
    available = await chat.services.mcp.available(settings, retry=True)
    lines = [f"{tool.server} · {tool.name}: {tool.summary}" for tool in available.tools] + available.problems
    none = (
        "MCP servers are off while offline."
        if settings.offline
        else f"No tools. List MCP servers in {settings.home / 'mcp.json'}."
    )
    chat.app.transcript.note("\n".join(lines) or none)


async def _undo(chat: Chat, _: str) -> None:
    chat.require_idle()
    fact = await asyncio.to_thread(chat.services.facts.undoable)
    if not fact or not fact.conversation or fact.conversation != chat.session.conversation:
        raise UsageError("Nothing was just remembered in this conversation. /memory lists every fact.")
    chat.app.transcript.note(await take_back(chat.services, fact))


def _retry(chat: Chat, _: str) -> None:
    if chat.last is None:
        raise UsageError("There is nothing to retry. Ask something first.")
    chat.start(chat.last.request, chat.last.request.text)


async def _save(chat: Chat, name: str) -> None:
    state = chat.turn_in_view().exchange.state
    if state.running or not (answer := state.answer).answer:
        raise UsageError("There is no answer to save yet.")
    offered = "-".join(words(title(answer))[:6]) + (".xlsx" if answer.table else ".html")
    if not (chosen := name or await ask(chat.app, TextQuestion("Save as .md, .html or .docx", offered))):
        return
    if (path := _path(chosen)).exists():
        raise UsageError(f"{path} exists. Name another: /save PATH")
    await asyncio.to_thread(save, answer, path)
    chat.app.transcript.note(f"Saved the answer to {path}")


def _path(typed: str) -> Path:
    return Path(os.path.expanduser(typed.strip("'\""))).absolute()  # noqa: PTH111 (Path raises on ~nobody)


async def _export(chat: Chat, name: str) -> None:
    conversation = chat.session.conversation
    if conversation is None:
        raise UsageError("There is nothing to export. Ask something first.")
    path = _path(name)
    if path.is_dir():
        path /= f"conversation-{conversation}.md"
    if path.exists():
        raise UsageError(f"{path} cannot be written, as it exists. Name another: /export PATH")
    form: Literal["markdown", "json"] = "json" if path.suffix == ".json" else "markdown"
    await asyncio.to_thread(
        lambda: write(path, export(chat.services.conversations, conversation, form).encode())
    )
    chat.app.transcript.note(f"Saved the conversation to {path}")


def _theme(chat: Chat, _: str) -> None:
    if chat.app.no_color:
        raise UsageError(
            "NO_COLOR is set, so the terminal's own colours are used. Unset it to choose a theme."
        )
    chat.app.theme = (LIGHT if chat.app.current_theme.dark else DARK).name


HANDLERS: dict[str, Callable[[Chat, str], Awaitable[object] | None]] = {
    **{name: partial(_way, name) for name in WAYS},
    "strategy": _strategy,
    "model": _model,
    "offline": _offline,
    "add": _add,
    "file": _file,
    "in": _in,
    "site": _site,
    "since": _since,
    "space": subjects.space,
    "watch": subjects.watch,
    "recheck": subjects.recheck,
    "sources": _sources,
    "trail": lambda chat, _: chat.turn_in_view().action_trail(),
    "context": _context,
    "tools": _tools,
    "memory": lambda chat, words: chat.app.push_screen(MemoryScreen(chat, words)),
    "library": lambda chat, words: chat.app.push_screen(LibraryScreen(chat, words)),
    "history": lambda chat, words: chat.app.push_screen(HistoryScreen(chat, words)),
    "undo": _undo,
    "new": lambda chat, _: chat.open(),
    "retry": _retry,
    "edit": lambda chat, _: chat.edit(chat.turn_in_view().exchange.request),
    "copy": lambda chat, _: chat.turn_in_view().action_copy(),
    "save": _save,
    "export": _export,
    "theme": _theme,
    "help": lambda chat, _: chat.app.push_screen(HelpScreen()),
    "quit": lambda chat, _: chat.app.action_quit(),
}
