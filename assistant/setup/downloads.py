"""Getting a model: from Ollama's registry, or for the small pair from Hugging Face."""

import asyncio
import threading
from collections.abc import Callable
from functools import partial

from assistant.config import DEFAULT_EMBED_MODEL, DEFAULT_MODEL
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Event, Progress
from assistant.core.remedies import Remedy
from assistant.models.ollama import connect
from assistant.setup.inventory import short_name
from assistant.setup.machine import MIDDLE_CHAT
from assistant.setup.small_models import SMALL_CHAT, SMALL_MODELS, import_model
from assistant.text.plain import one_line

PULL_ATTEMPTS = 3
# Ollama is silent while it verifies a download, which takes minutes on a slow disk.
SILENCE_SECONDS = 600
SUGGESTED = (DEFAULT_MODEL, MIDDLE_CHAT, SMALL_CHAT)
_SIZES = {DEFAULT_MODEL: "4.9 GB", MIDDLE_CHAT: "2.0 GB", DEFAULT_EMBED_MODEL: "about 270 MB"}


def describe(name: str) -> str:
    """The model's name with its size, where known, and where it comes from."""
    name = short_name(name)
    if small := SMALL_MODELS.get(name):
        return f"{name} ({small.size}) from Hugging Face"
    size = f" ({_SIZES[name]})" if name in _SIZES else ""
    return f"{name}{size} from Ollama's registry"


async def download(url: str, name: str, emit: Emit) -> None:
    if short_name(name) in SMALL_MODELS:
        await in_thread(partial(import_model, url, short_name(name)), emit)
    else:
        await _pull(url, name, emit)


async def in_thread(work: Callable[[Emit], object], emit: Emit) -> None:
    """Run a blocking download. Its events arrive on the loop; once cancelled, its next event stops it."""
    loop, abandoned = asyncio.get_running_loop(), threading.Event()

    def forward(event: Event) -> None:
        if abandoned.is_set():
            raise asyncio.CancelledError
        loop.call_soon_threadsafe(emit, event)

    try:
        await asyncio.to_thread(work, forward)
    finally:
        abandoned.set()


async def _pull(url: str, name: str, emit: Emit) -> None:
    """Ollama keeps partial layers, so asking again resumes. Try again only while that makes headway."""
    import httpx
    import ollama

    layers: dict[str, tuple[int, int]] = {}
    label, done = f"Downloading {name}", 0
    emit(Progress(label))
    async with connect(url, SILENCE_SECONDS) as server:
        for _ in range(PULL_ATTEMPTS):
            before, reason = done, "the download stopped early"
            try:
                async for update in await server.pull(name, stream=True):
                    if update.status == "success":
                        return
                    if update.digest and update.total:
                        layers[update.digest] = (update.completed or 0, update.total)
                        done, total = map(sum, zip(*layers.values(), strict=True))
                        emit(Progress(label, done, total))
            except ollama.ResponseError as error:
                reason = error.error
            except (httpx.HTTPError, OSError, ValueError):
                reason = "the connection to Ollama broke"
            if done <= before:
                break
    if "file does not exist" in reason or "invalid model name" in reason:
        raise AssistantError(
            "model",
            f"Ollama's registry has no model named {name}. Check the name; `ollama list` shows yours.",
        )
    raise AssistantError(
        "download",
        f"{name} could not be downloaded ({one_line(reason, 160)}). "
        "Check the network and the disk. Trying again resumes it.",
        Remedy("setup"),
    )
