"""The model that we call in Ollama. Its /v1 takes no options, so they are set on one that shares the weights."""

import os
import re
from typing import Any

from assistant.config import Settings
from assistant.models.imports import import_clients_meanwhile
from assistant.models.notes import note, noted
from assistant.models.ollama import Refused, call, has_cloud_tag, is_local, ollama_url

PREFIX = "assistant-context/"
# The opening, the largest evidence and its reply fit in this.
WIDE_WINDOW = 8192


async def load(settings: Settings) -> tuple[str, dict[str, Any]]:
    """The name to call, and what Ollama says of the loaded model."""
    if has_cloud_tag(settings.model):
        return settings.model, {}
    window = settings.context or (None if _server_is_told() else noted(settings, "window", int))
    name = _name(settings, window)
    if running := await _running(settings, name):
        return name, running
    import_clients_meanwhile()
    # This comes first, because `create` would download a missing model.
    shown = await call(ollama_url(settings), "show", {"model": settings.model})
    try:
        await _create(settings, window)
    except Refused:
        if settings.context:
            raise
        return await _start(settings, settings.model)  # a shared server may forbid new models
    name, running = await _start(settings, name)
    if window is None and not _server_is_told() and _may_widen(settings, shown, running):
        return await _widen(settings, running)
    return name, running


def _server_is_told() -> bool:
    return bool(os.environ.get("OLLAMA_CONTEXT_LENGTH"))


def _may_widen(settings: Settings, shown: dict[str, Any], running: dict[str, Any]) -> bool:
    import psutil

    about = shown.get("model_info") or {}
    trained = about.get(f"{about.get('general.architecture')}.context_length") or 0
    if not (running.get("context_length") or WIDE_WINDOW) < WIDE_WINDOW <= trained:
        return False
    if noted(settings, "window spills", bool) or "num_ctx" in (shown.get("parameters") or ""):
        return False
    if _on_gpu(running):
        return True
    return is_local(ollama_url(settings)) and 2 * running["size"] <= psutil.virtual_memory().total


async def _widen(settings: Settings, narrow: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Only loading tells whether the GPU holds the wider window. The outcome is noted, so it is tried once."""
    try:
        await _create(settings, WIDE_WINDOW)
        name, wide = await _start(settings, _name(settings, WIDE_WINDOW))
        if _on_gpu(wide) or not _on_gpu(narrow):
            note(settings, "window", WIDE_WINDOW)
            return name, wide
    except Refused:
        pass  # too little memory
    note(settings, "window spills", True)
    return await _start(settings, _name(settings, None))


def _on_gpu(running: dict[str, Any]) -> bool:
    return bool((running.get("size_vram") or 0) >= (running.get("size") or 1))


def _name(settings: Settings, window: int | None) -> str:
    base = re.sub(r"[^a-z0-9._-]", "-", settings.model.lower())[-70:].lstrip(".-_")
    return f"{PREFIX}{base}:{window or 'default'}"


async def _create(settings: Settings, window: int | None) -> None:
    # Older versions penalise the prompt's last tokens too, which works against copying figures and commands.
    parameters = {"repeat_penalty": 1.0} | ({"num_ctx": window} if window else {})
    derived = {"model": _name(settings, window), "from": settings.model, "parameters": parameters}
    await call(ollama_url(settings), "create", derived | {"stream": False})


async def _start(settings: Settings, name: str) -> tuple[str, dict[str, Any]]:
    await call(ollama_url(settings), "generate", {"model": name, "stream": False})
    # Weights that were loaded already keep the name that they were loaded under.
    return name, await _running(settings, name) or await _running(settings, settings.model)


async def _running(settings: Settings, name: str) -> dict[str, Any]:
    names = (name.lower(), f"{name.lower()}:latest")
    models = (await call(ollama_url(settings), "ps")).get("models") or ()
    return next((dict(model) for model in models if model.get("model", "").lower() in names), {})
