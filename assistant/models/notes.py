"""What has been learnt about each model on each server. It is kept in the cache folder, and may be lost."""

import json
from contextlib import suppress
from typing import Any

from assistant.config import Settings, cache_folder
from assistant.core.disk import write_whole
from assistant.models.ollama import address, ollama_url


def noted(settings: Settings, name: str, kind: type) -> Any:
    """None unless a value of that kind was noted."""
    value = _all().get(_key(settings, name))
    return value if isinstance(value, kind) else None


def note(settings: Settings, name: str, value: object) -> None:
    file = cache_folder() / "models.json"
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, json.dumps(_all() | {_key(settings, name): value}, indent=1).encode())


def _key(settings: Settings, name: str) -> str:
    return f"{address(settings.base_url or ollama_url(settings))} {settings.model} {name}"


def _all() -> dict[str, Any]:
    try:
        return dict(json.loads((cache_folder() / "models.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
