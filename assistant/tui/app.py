"""The chat program. It imports only what the first frame shows; `chat` and the rest load behind it."""

import asyncio
import importlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from assistant.core.errors import AssistantError
from assistant.tui.commands import COMMANDS, Command
from assistant.tui.prompt import Prompt
from assistant.tui.window import Window

if TYPE_CHECKING:
    from assistant.config import Settings
    from assistant.tui.chat import Chat


class ChatApp(Window):
    """It exits with a value only when the settings cannot be read.

    They are read after the first frame, and so pydantic is imported after it too.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "stop", "Stop", show=False),
        Binding("ctrl+c", "interrupt", "Stop, clear or quit", show=False),
        Binding("ctrl+o", "command('sources')", "Sources", show=False),
        Binding("ctrl+t", "command('trail')", "Trail", show=False),
        Binding("ctrl+n", "command('new')", "New conversation", show=False),
        Binding("ctrl+r", "command('history')", "History", show=False),
        Binding("ctrl+s", "command('save')", "Save the answer", show=False),
        Binding("ctrl+g", "command('undo')", "Undo remembering", show=False),
        Binding("f1", "command('help')", "Help", show=False),
    ]

    def __init__(
        self,
        settings: Callable[[], "Settings"],
        *,
        conversation: str | None = None,
        resume: bool = False,
        space: str | None = None,
        yes: bool = False,
        incognito: bool = False,
    ) -> None:
        super().__init__(yes=yes, incognito=incognito)
        self._settings = settings
        self._conversation, self._resume, self._space = conversation, resume, space
        self.chat: Chat | None = None

    def on_ready(self) -> None:
        # Imports in a thread still take the interpreter's time, so they wait for the first frame.
        self.call_after_refresh(lambda: self.attempt(self._load()))

    async def _load(self) -> None:
        self.activity.show("Starting")
        try:
            settings = await asyncio.to_thread(self._settings)
        except AssistantError as error:
            self.exit(error)
            return
        self.status.model, self.status.offline = settings.model, settings.offline
        self.stylesheet.read(Path(__file__).with_name("chat.tcss"))
        self.stylesheet.parse()
        await asyncio.to_thread(importlib.import_module, "assistant.tui.actions")
        from assistant.tui.chat import Chat

        self.chat = chat = Chat(self, settings)
        try:
            chat.session.space = self._space and chat.services.spaces.get(self._space).name
        except AssistantError as error:  # Going on in no space would search what the user meant to leave out.
            self.exit(error)
            return
        try:
            await chat.open(self._conversation, latest=self._resume)
            await chat.tell_of_changes()
        except Exception as error:
            self.report(error)
        self.loaded.set()

    async def on_unmount(self) -> None:
        if self.chat:
            await self.chat.aclose()

    def on_prompt_submitted(self, message: Prompt.Submitted) -> None:
        self.attempt(self._submit(message.text, typed=True))

    async def _submit(self, text: str, *, typed: bool) -> None:
        await self.loaded.wait()
        from assistant.tui.actions import dispatch

        assert self.chat is not None
        try:
            await dispatch(self.chat, text)
        except Exception:
            if typed:
                self.prompt.restore(text)
            raise

    def action_open_conversation(self, conversation: str) -> None:
        if self.chat:
            self.attempt(self.chat.open(conversation))

    def action_command(self, name: str) -> None:
        self.attempt(self._submit(f"/{name}", typed=False))

    def action_stop(self) -> None:
        if self.chat:
            self.chat.cancel()
        self.prompt.focus(scroll_visible=False)

    async def action_interrupt(self) -> None:
        if self.chat and self.chat.busy:
            self.chat.cancel()
        elif self.prompt.text:
            self.prompt.clear()
        else:
            await self.action_quit()

    async def action_quit(self) -> None:
        # Stopping first lets the session save the partial answer before its worker is torn down.
        if self.chat:
            await self.chat.stop()
        self.exit()

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if screen is self.screen_stack[0]:
            for command in COMMANDS.values():
                yield SystemCommand(f"/{command.name}", command.help, partial(self._choose, command))
        yield SystemCommand("Colours", "Choose among all the themes", self.search_themes)

    def _choose(self, command: Command) -> None:
        if command.needs_argument:
            self.prompt.replace_text(f"/{command.name} {self.prompt.text}")
            self.prompt.focus()
        else:
            self.action_command(command.name)
