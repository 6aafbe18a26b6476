"""The commands that follow a subject: /space, /watch and /recheck."""

import asyncio

from assistant.app.session import WAYS
from assistant.app.watching import UNCHANGED, Watch, Watcher, in_plain_text, summary
from assistant.core.errors import UsageError
from assistant.core.wording import age
from assistant.text.plain import one_line
from assistant.tui.chat import Chat
from assistant.tui.screens.dialogs import Confirm, Picker, ask
from assistant.tui.stored.browser import erase

_NO_SPACE, _LOOK_AGAIN, _REMOVE = "none", "all", "remove"


async def space(chat: Chat, name: str) -> None:
    """A new name is offered as a space of what /in and /site have chosen."""
    spaces = chat.services.spaces
    choices = {
        s.name: one_line(", ".join([*s.paths, *s.sites]), 60) for s in await asyncio.to_thread(spaces.items)
    }
    current = chat.session.space or _NO_SPACE
    if not (
        chosen := name or await ask(chat.app, Picker("Space", {_NO_SPACE: "Everything", **choices}, current))
    ):
        return
    found = spaces.find(chosen)
    if not found and chosen != _NO_SPACE:
        sources = [*chat.within.paths, *chat.within.sites]
        said = (
            "\n".join(sources)
            or "It has no files, and searches the whole web. Choose some first with /in or /site."
        )
        if not await ask(chat.app, Confirm(f"Make the space “{one_line(chosen, 40)}”?", said, "Make it")):
            return
        await chat.backend.settled()
        with chat.app.activity.during():
            found = await chat.services.save_space(
                chosen, chat.within.paths, chat.within.sites, None, chat.backend.emit
            )
    await chat.enter(found.name if found else None)


async def watch(chat: Chat, question: str) -> None:
    chat.require_idle()
    watcher, watches = Watcher(chat.services, chat.backend.emit), chat.services.watches
    with chat.app.activity.during():
        if question:
            await chat.backend.ready()
            within, mode = chat.within, WAYS[chat.way][0]
            kept, _ = await watcher.add(
                question,
                mode=mode if mode in ("search", "library") else "auto",
                sites=within.sites,
                paths=within.paths,
                since=within.since.isoformat() if within.since else None,
                space=chat.session.space,
                approve=chat.approve,
            )
            await _open(chat, kept.conversation)
            chat.app.transcript.note("Watching this. /watch looks again.")
            return
        if not (items := await asyncio.to_thread(watches.items, chat.session.space)):
            raise UsageError("There are no watches. /watch QUESTION adds one.")
        choices = {str(w.id): f"{one_line(w.question, 60)} ({_state(w)})" for w in items}
        actions = {_LOOK_AGAIN: "Look again now", _REMOVE: "Remove one"}
        chosen = await ask(chat.app, Picker("Watches", choices | actions, ""))
        if chosen == _LOOK_AGAIN:
            await chat.backend.ready()
            chat.app.transcript.note(summary(await watcher.run(items)))
        elif chosen == _REMOVE:
            if which := await ask(chat.app, Picker("Remove which watch?", choices, "")):
                await erase(chat, lambda eraser: eraser.plan_watch(which))
        elif chosen:
            await _open(chat, watches.get(chosen).conversation)


def _state(watch: Watch) -> str:
    if watch.unread:
        return f"{watch.unread} unread"
    return f"failed: {one_line(watch.error, 60)}" if watch.error else age(watch.checked)


async def _open(chat: Chat, conversation: str | None) -> None:
    if not conversation:
        raise UsageError("Its conversation was deleted. The next look starts a new one.")
    if not chat.busy:
        await chat.open(conversation)


async def recheck(chat: Chat, _: str) -> None:
    chat.require_idle()
    if not chat.session.conversation:
        raise UsageError("There is no answer yet. Ask something first.")
    with chat.app.activity.during("Reading the sources again"):
        changes = await Watcher(chat.services).recheck(chat.session.conversation)
    chat.app.transcript.note(in_plain_text(changes) or UNCHANGED)
