"""What setup remembers: settings in the home folder, and this machine's downloads in the cache folder."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from assistant.config import cache_folder, read_config_text, setting_name
from assistant.core.disk import close_to_others, make_private_folder, write_whole
from assistant.core.errors import AssistantError
from assistant.core.remedies import Remedy

Confirm = Callable[[str], Awaitable[bool]]

DECLINED = "(declined)"


def save_setting(home: Path, name: str, value: object) -> None:
    """Set one line of config.toml, or with None remove it, keeping the user's comments."""
    import tomlkit

    file = home / "config.toml"
    try:
        table = tomlkit.parse(read_config_text(file) if file.exists() else "")
        spellings = (key for key in table if setting_name(key) == name)
        if value is None:
            table.pop(next(spellings, name), None)
        else:
            table[next(spellings, name)] = value
        _replace(file, tomlkit.dumps(table))
    except OSError as error:
        raise AssistantError(
            "home", f"{file} cannot be written: {error.strerror}.", Remedy("choose_home")
        ) from None
    except ValueError as error:
        raise AssistantError("config", f"{file} is not valid TOML: {error}. Correct that line.") from None


def recall(wanted: str) -> str | None:
    """The model that stands in for a missing one, or DECLINED if the user refused the download."""
    return _remembered().get(wanted)


def remember(wanted: str, outcome: str) -> None:
    # A read-only cache only means being asked again.
    with suppress(OSError):
        _replace(cache_folder() / "choices.json", json.dumps(_remembered() | {wanted: outcome}))


def _remembered() -> dict[str, str]:
    try:
        return dict(json.loads((cache_folder() / "choices.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _replace(file: Path, text: str) -> None:
    make_private_folder(file.parent)
    file.touch(mode=0o600)  # config.toml may hold API keys
    close_to_others(file)
    write_whole(file, text.encode())
