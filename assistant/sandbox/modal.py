"""The sandbox on Modal's servers. Code and files leave the machine, so it is used only when named.

The disk limit holds for each file there, and not for their total.
"""

import asyncio
import contextlib
import importlib
from collections.abc import AsyncIterator
from typing import Any

from assistant.sandbox.launcher import Launcher, Notify, Unavailable, driver_command
from assistant.text.plain import one_line

_APP = "assistant-sandbox"
_LIFETIME_SECONDS = 3600


class Modal(Launcher):
    name = "modal"
    idle_seconds = 900
    _creating: asyncio.Future[Any] | None = None
    _sdk: Any
    _process: Any
    _output: AsyncIterator[bytes]

    async def check(self) -> None:
        if self.settings.offline:
            raise Unavailable("it sends code off this machine, which offline mode rules out")
        try:
            self._sdk = await asyncio.to_thread(importlib.import_module, "modal")
        except ImportError:
            raise Unavailable("its SDK is missing; install this package with the `modal` extra") from None

    async def start(self, notify: Notify) -> None:
        await self.check()
        notify("The code and its files are sent to Modal.")
        modal = self._sdk
        image = modal.Image.from_registry(self.settings.sandbox_image).entrypoint([])
        if self.packages:
            image = image.pip_install(*self.packages)
        try:
            app = await modal.App.lookup.aio(_APP, create_if_missing=True)
            self._creating = asyncio.ensure_future(
                modal.Sandbox.create.aio(
                    # With no command, the sandbox would run the image's own and end with it.
                    *("sleep", "infinity"),
                    app=app,
                    image=image,
                    block_network=not self.network,
                    # A single number would be a reservation; the second of a pair is the limit.
                    cpu=(0.25, 2),
                    memory=(128, max(128, self.settings.sandbox_memory_mb)),
                    timeout=_LIFETIME_SECONDS,
                    idle_timeout=60,
                )
            )
            # Shielded, so that `close` can still end a sandbox whose creation was cancelled.
            sandbox = await asyncio.shield(self._creating)
            self._process = await sandbox.exec.aio(*driver_command("python3"), text=False)
        except modal.exception.AuthError:
            raise Unavailable("it has no valid credentials; run `modal setup`") from None
        except (modal.exception.Error, OSError) as error:
            raise Unavailable(f"it could not start ({one_line(str(error))}); check sandbox_image") from None
        self._output = aiter(self._process.stdout)

    async def read(self) -> bytes:
        with contextlib.suppress(self._sdk.exception.Error, OSError):
            async for data in self._output:
                if data:
                    return data
        return b""

    async def write(self, data: bytes) -> None:
        try:
            self._process.stdin.write(data)
            await self._process.stdin.drain.aio()
        except self._sdk.exception.Error as error:
            raise BrokenPipeError from error

    async def close(self) -> None:
        creating, self._creating = self._creating, None
        if creating:
            with contextlib.suppress(self._sdk.exception.Error, OSError):
                await (await creating).terminate.aio()
