"""An Ollama server that we start, share between assistants, and keep warm for a while after the last one leaves."""

import asyncio
import os
import subprocess
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from assistant.config import cache_folder
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Notice, Progress
from assistant.core.remedies import Remedy
from assistant.models.ollama import address, is_local
from assistant.setup.choices import Confirm
from assistant.setup.inventory import ListedModel, list_models
from assistant.setup.machine import prompt_cache_megabytes
from assistant.setup.program import (
    CURRENT_ENGINE,
    INSTALLER,
    find_program,
    install_program,
    newest_release,
    private_folder,
    private_program,
    private_version,
    version_numbers,
)
from assistant.text.plain import one_line

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from assistant.setup.idle_watcher import ServerRecords

START_SECONDS = 60
_OLLAMA_KEEP_ALIVE = 300


class SharedServer:
    """`keep_warm` is how many idle seconds a server that we started outlives its last user."""

    def __init__(self, url: str, keep_warm: float) -> None:
        self.keep_warm = keep_warm
        self._url = url
        self._folder = cache_folder() / "servers" / quote(address(url), safe="")
        self._lease: BaseFileLock | None = None
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def is_ours(self) -> bool:
        return (self._folder / "process").exists() and self._records.process() is not None

    async def models(self) -> list[ListedModel] | None:
        """Ask whichever server answers. One that an assistant started is kept running for us too."""
        await self._join_if_ours()
        models = await list_models(self._url)
        await self._join_if_ours()  # it may have been started meanwhile
        return models

    async def reach(self, confirm: Confirm | None, emit: Emit) -> list[ListedModel]:
        """The server's models, after starting or installing it where that is needed and allowed."""
        url = self._url
        if (models := await self.models()) is not None:
            return models
        if not (is_local(url) and url == f"http://{address(url)}"):
            raise AssistantError(
                "ollama", f"Ollama does not answer at {address(url)}. Start it there, or correct OLLAMA_HOST."
            )
        program = find_program()
        if not program:
            question = (
                "Ollama is not installed. Install a private copy in the cache folder? "
                f"It needs no root and uses the CPU; for a GPU, use Ollama's own installer ({INSTALLER})."
            )
            if not confirm or not await confirm(question):
                raise AssistantError(
                    "ollama",
                    f"Ollama is not installed. Its own installer is at {INSTALLER}.",
                    Remedy("install"),
                )
            program = await install_program(*await newest_release(), emit)
        emit(Progress("Starting Ollama"))
        return await self._start(program)

    async def offer_update(self, confirm: Confirm, emit: Emit) -> None:
        """For the private copy, unless another Ollama is the one in use."""
        if not private_program() or find_program() != private_program():
            return
        try:
            if await self.models() is not None and not self.is_ours:
                return
            version, packages = await newest_release()
            if version_numbers(version) > version_numbers(private_version()) and await confirm(
                f"Update the private Ollama to {version}? An answer that it is writing would be cut off."
            ):
                await self.stop()
                await install_program(version, packages, emit)
        except AssistantError as error:
            emit(Notice(f"The private Ollama was not updated: {error.message}"))

    async def _start(self, program: Path) -> list[ListedModel]:
        try:
            await asyncio.to_thread(self._launch, program)
        except OSError as error:
            raise AssistantError(
                "ollama", f"Ollama could not be started ({error}). Run `ollama serve` yourself."
            ) from None
        deadline = time.monotonic() + START_SECONDS
        while (models := await list_models(self._url)) is None:
            if not self.is_ours or time.monotonic() > deadline:
                log = self._records.log
                last_line = log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
                raise AssistantError(
                    "ollama", f"Ollama did not start ({one_line(last_line) or 'no output'}). See {log}."
                )
            await asyncio.sleep(0.05)
        return models

    async def aclose(self) -> None:
        if self._lease:
            await asyncio.to_thread(self._leave, self._lease)
            self._lease = None

    async def stop(self) -> bool:
        """False if no server that we started is running."""
        return self.is_ours and await asyncio.to_thread(self._stop)

    @cached_property
    def _records(self) -> "ServerRecords":
        from assistant.setup.idle_watcher import ServerRecords

        return ServerRecords(self._folder)

    async def _join_if_ours(self) -> None:
        if not self._lease and (self._folder / "process").exists():
            with suppress(OSError):  # a read-only cache must not stop us using the server
                await asyncio.to_thread(self._join)

    def _join(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._records.changing():
            self._lease = self._lease or self._records.lease()

    def _launch(self, program: Path) -> None:
        from assistant.setup.idle_watcher import detached

        self._join()
        defaults = {
            "OLLAMA_KEEP_ALIVE": f"{max(self.keep_warm, _OLLAMA_KEEP_ALIVE):.0f}s",
            "LLAMA_ARG_CACHE_RAM": str(prompt_cache_megabytes()),
        }
        if program.is_relative_to(private_folder()):
            defaults |= {"OLLAMA_MODELS": str(cache_folder() / "ollama-models"), "OLLAMA_NO_CLOUD": "1"}
            if version_numbers(private_version()) < CURRENT_ENGINE:
                defaults["OLLAMA_FLASH_ATTENTION"] = "0"  # On a CPU, that engine reads more slowly with it.
        environment = defaults | os.environ | {"OLLAMA_HOST": address(self._url)}
        if models := environment.get("OLLAMA_MODELS"):
            environment["OLLAMA_MODELS"] = str(Path(models).absolute())
        with self._records.changing():
            if self.is_ours:
                return
            with self._records.log.open("wb") as log:
                self._child = detached([str(program.absolute()), "serve"], environment, log.fileno())
            self._records.started(self._child.pid)
            self._records.keep_warm(self.keep_warm)

    def _leave(self, lease: "BaseFileLock") -> None:
        with suppress(OSError), self._records.changing():
            lease.release()
            self._records.keep_warm(self.keep_warm)
            self._records.stop_if_idle()
        if self._child:
            self._child.poll()

    def _stop(self) -> bool:
        with self._records.changing():
            return self._records.stop()
