"""Changing settings while the program runs."""

import os
from typing import Any

from pydantic import ValidationError

from assistant.app.services import Services
from assistant.config import Settings
from assistant.core.errors import UsageError
from assistant.core.events import Notice
from assistant.setup.choices import save_setting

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
