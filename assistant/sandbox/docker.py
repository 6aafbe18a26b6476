"""The sandbox as a container, on Docker or Podman. The SDK blocks, so its calls run in threads."""

import asyncio
import contextlib
import io
import json
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from assistant.config import Settings
from assistant.sandbox.launcher import (
    MAX_PROCESSES,
    SCRATCH_FOLDERS,
    Launcher,
    Notify,
    Unavailable,
    driver_command,
)
from assistant.text.plain import one_line

LABEL = "assistant.sandbox"
_LOCAL_HOSTS = ("localhost", "localnpipe", "127.0.0.1", "::1")
_ABANDONED_SECONDS = 120


class Docker(Launcher):
    name = "docker"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._container: str | None = None
        self._socket: Any = None
        self._frames: Iterator[tuple[int, bytes]] = iter(())
        # A cancelled start goes on in its thread; these make it stop, or let `close` wait for it.
        self._closed = threading.Event()
        self._creating = threading.Lock()

    async def check(self) -> None:
        await self._call(self._has_base_image)

    async def start(self, notify: Notify) -> None:
        image = self.settings.sandbox_image
        if not await self._call(self._has_base_image):
            notify(f"Downloading the sandbox image {image}, once.")
            await self._call(self._pull)
        if self.packages:
            base = await self._call(self._image_id, image)
            image = f"assistant-sandbox:{self.packages_key(base)}"
            if not await self._call(self._image_id, image):
                self.require_online_for_packages()
                notify(f"Building a sandbox image with {', '.join(self.packages)}, once.")
                await self._call(self._build, image)
        await self._call(self._create, image)

    async def read(self) -> bytes:
        return await asyncio.to_thread(self._read)

    async def write(self, data: bytes) -> None:
        await asyncio.to_thread(self._socket.sendall, data)

    async def close(self) -> None:
        self._closed.set()
        await asyncio.to_thread(self._remove)

    @cached_property
    def _api(self) -> Any:
        import docker

        try:
            # With the version named, nothing connects before the address has been checked.
            api = docker.from_env(version="1.41").api
            address = api.base_url
            api.close()
            if self.settings.offline and urlsplit(address).hostname not in _LOCAL_HOSTS:
                raise Unavailable("DOCKER_HOST names another machine, which offline mode rules out")
            api = docker.from_env(timeout=5).api
        except docker.errors.DockerException:
            raise Unavailable("no engine answers; start Docker or Podman, or set DOCKER_HOST") from None
        api.timeout = 60
        return api

    async def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        def call() -> Any:
            from docker.errors import DockerException
            from urllib3.exceptions import HTTPError

            try:
                return function(*arguments)
            except (DockerException, HTTPError, OSError) as error:
                reason = one_line(str(getattr(error, "explanation", None) or error))
                raise Unavailable(f"the engine failed ({reason}); check it and sandbox_image") from None

        return await asyncio.to_thread(call)

    def _image_id(self, image: str) -> str | None:
        from docker.errors import NotFound

        try:
            return str(self._api.inspect_image(image)["Id"])
        except NotFound:
            return None

    def _has_base_image(self) -> bool:
        image = self.settings.sandbox_image
        present = self._image_id(image) is not None
        if not present and self.settings.offline:
            raise Unavailable(
                f"the image {image} is missing and offline mode is on; run `docker pull {image}`"
            )
        return present

    def _pull(self) -> None:
        image = self.settings.sandbox_image
        self._follow(self._api.pull(image, stream=True, decode=True), f"{image} could not be downloaded")

    def _build(self, tag: str) -> None:
        install = ["python3", "-m", "pip", "install", "--no-cache-dir", *self.packages]
        recipe = (
            f"FROM {self.settings.sandbox_image}\nUSER 0\nENV PIP_BREAK_SYSTEM_PACKAGES=1\n"
            f"RUN {json.dumps(install)}\n"
        )
        steps = self._api.build(
            fileobj=io.BytesIO(recipe.encode()), tag=tag, rm=True, forcerm=True, decode=True
        )
        self._follow(steps, "sandbox_packages could not be installed")

    def _follow(self, steps: Iterable[dict[str, Any]], failure: str) -> None:
        for step in steps:
            if self._closed.is_set():
                return
            if "error" in step:
                raise Unavailable(f"{failure} ({one_line(step['error'])}); check the name and the network")

    def _create(self, image: str) -> None:
        from docker.utils.socket import frames_iter

        self._remove_abandoned()
        with self._creating:
            if self._closed.is_set():
                return
            self._container = self._api.create_container(
                image,
                entrypoint=driver_command("python3"),
                user=f"{self.user}:{self.user}",
                working_dir="/",
                hostname="sandbox",
                # Input ends with our connection, and the driver with its input: even after kill -9.
                stdin_open=True,
                labels=[LABEL],
                use_config_proxy=False,
                host_config=self._confinement(),
            )["Id"]
            streams = dict.fromkeys(("stdin", "stdout", "stderr", "stream"), 1)
            attached = self._api.attach_socket(self._container, params=streams)
            self._socket = getattr(attached, "_sock", attached)
            self._frames = frames_iter(attached, tty=False)
            self._api.start(self._container)

    def _confinement(self) -> Any:
        # The engine counts scratch files as memory. The driver holds the processes to their own share.
        memory = self.memory_bytes + len(SCRATCH_FOLDERS) * self.disk_bytes
        return self._api.create_host_config(
            auto_remove=True,
            init=False,
            network_mode="bridge" if self.network else "none",
            read_only=True,
            tmpfs=dict.fromkeys(SCRATCH_FOLDERS, f"size={self.disk_bytes},mode=1777"),
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            mem_limit=memory,
            memswap_limit=memory,
            pids_limit=MAX_PROCESSES,
            log_config={"type": "none"},
        )

    def _remove_abandoned(self) -> None:
        """A host that was killed between creating and starting a container leaves one that never exits."""
        for container in self._api.containers(all=True, filters={"label": LABEL, "status": "created"}):
            if time.time() - container["Created"] > _ABANDONED_SECONDS:
                with contextlib.suppress(OSError):
                    self._api.remove_container(container["Id"], v=True)

    def _read(self) -> bytes:
        from docker.utils.socket import SocketError

        try:
            return next(self._frames, (0, b""))[1]
        except (OSError, ValueError, SocketError):
            return b""

    def _remove(self) -> None:
        with self._creating:
            container, self._container = self._container, None
            # The SDK's errors are OSErrors. Here they mean that the container has gone already.
            if container:
                with contextlib.suppress(OSError):
                    self._api.kill(container)
                with contextlib.suppress(OSError):
                    self._api.remove_container(container, force=True, v=True)
            if self._socket:
                self._socket.close()
            if "_api" in vars(self):
                self._api.close()
