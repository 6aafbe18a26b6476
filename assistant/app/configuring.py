"""Changing settings while the program runs, and the models that there are to choose from."""

import os
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from assistant.app.services import Services
from assistant.config import Settings
from assistant.core.errors import UsageError
from assistant.core.events import Notice
from assistant.models.profile import last_known_profile
from assistant.setup.choices import save_setting
from assistant.setup.downloads import SUGGESTED, describe
from assistant.setup.inventory import installed_models, short_name

_NEEDED = {
    "searxng": ("searxng_url", "SearXNG needs its address."),
    "brave": ("brave_key", "Brave needs a key."),
}


def change_settings(services: Services, wanted: dict[str, Any]) -> list[Notice]:
    """Use these values from now on, and save those that differ. If one is not valid, nothing changes."""
    before = services.settings
    try:
        after = Settings(**dict(before) | wanted)
    except ValidationError as error:
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ")
        raise UsageError(f"The setting `{problem['loc'][0]}` is not valid: {reason}.") from None
    for provider, (name, missing) in _NEEDED.items():
        if provider in after.search and not getattr(after, name):
            raise UsageError(missing)
    changes = {name: getattr(after, name) for name in wanted if getattr(after, name) != getattr(before, name)}
    notices = []
    if services.incognito:
        notices.append(Notice("Nothing is saved while incognito, so this lasts until the assistant stops."))
    else:
        for name, value in changes.items():
            save_setting(before.home, name, value)
            if os.environ.get(variable := f"ASSISTANT_{name.upper()}"):
                notices.append(Notice(f"{variable} is set, and will override this at the next start."))
    services.change(**changes)
    return notices


@dataclass(frozen=True)
class ModelChoice:
    """`about` says how an installed model did in the trial, or what another takes to download."""

    name: str
    installed: bool
    about: str


async def model_choices(settings: Settings) -> list[ModelChoice]:
    """The server's chat models, and then those that we suggest. Any other of Ollama's can be asked for by name."""
    installed = [short_name(name) for name in await installed_models(settings)]
    choices = [ModelChoice(name, True, _trial_result(settings, name)) for name in installed]
    if settings.base_url or settings.offline:
        return choices
    return choices + [ModelChoice(name, False, describe(name)) for name in SUGGESTED if name not in installed]


def _trial_result(settings: Settings, name: str) -> str:
    capable = last_known_profile(settings.model_copy(update={"model": name, "capable": None})).capable
    return "" if capable is None else f"{'passed' if capable else 'failed'} the trial of tool calls"
