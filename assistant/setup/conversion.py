"""Making a GGUF file from safetensors. Current versions of Ollama cannot, so our pinned copy does it."""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import ollama

from assistant.config import cache_folder

_START_SECONDS = 60
_NAME = "converted"


@contextmanager
def converted(
    program: Path, weights: Path, quantize: str | None, on_progress: Callable[[], None]
) -> Iterator[Path]:
    """The file, which lasts until the block is left."""
    # Not in the system's temporary folder, which may be too small for the weights.
    with TemporaryDirectory(prefix="converting-", dir=cache_folder()) as folder:
        with _serving(program, folder) as converter:
            # Through the API, because `ollama create` leaves out 1_Pooling/, which embedding models need.
            files = {
                file.relative_to(weights).as_posix(): converter.create_blob(file)
                for file in weights.rglob("*")
                if file.is_file()
            }
            for _ in converter.create(_NAME, files=files, quantize=quantize, stream=True):
                on_progress()
            lines = (converter.show(_NAME).modelfile or "").splitlines()
        [file] = [line.removeprefix("FROM ") for line in lines if line.startswith("FROM ")]
        yield Path(file)


@contextmanager
def _serving(program: Path, folder: str) -> Iterator[ollama.Client]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    environment = os.environ | {"OLLAMA_HOST": host, "OLLAMA_MODELS": folder, "OLLAMA_NO_CLOUD": "1"}
    nowhere = subprocess.DEVNULL
    with (
        subprocess.Popen(
            [program, "serve"], env=environment, stdin=nowhere, stdout=nowhere, stderr=nowhere
        ) as server,
        ollama.Client(host, trust_env=False) as client,
    ):
        try:
            _wait_for(server, client)
            yield client
        finally:
            server.kill()


def _wait_for(server: "subprocess.Popen[bytes]", client: ollama.Client) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionError):
            client.list()
            return
        time.sleep(0.05)
    raise OSError("the private Ollama did not start")
