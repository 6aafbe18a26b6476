"""The language and country to search in."""

import ctypes
import locale
import os
import re
import sys
from dataclasses import dataclass

from assistant.config import Settings
from assistant.core.errors import AssistantError

_WINDOWS_NAME_CHARACTERS = 85
_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_](?:([a-z]{2})|\d{3}))?(?:[.@].*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Region:
    language: str = "en"
    country: str | None = None

    @property
    def tag(self) -> str:
        return f"{self.language}-{self.country}" if self.country else self.language

    @property
    def accept_language(self) -> str:
        return f"{self.tag},{self.language};q=0.9,*;q=0.5"


def region_of(settings: Settings) -> Region:
    """The setting, then the locale, then English."""
    if settings.region:
        if chosen := _parse(settings.region):
            return chosen
        raise AssistantError(
            "config", "ASSISTANT_REGION is not valid. Use a language and country, like en-GB."
        )
    names = [os.environ.get(variable, "") for variable in ("LC_ALL", "LC_MESSAGES", "LANG")]
    return next(filter(None, map(_parse, [*names, _system_locale()])), Region())


def _system_locale() -> str:
    if sys.platform == "win32":
        # Windows sets no variables, and Python's name for its locale, "Portuguese_Brazil", holds no codes.
        name = ctypes.create_unicode_buffer(_WINDOWS_NAME_CHARACTERS)
        ctypes.windll.kernel32.GetUserDefaultLocaleName(name, len(name))
        return name.value
    return locale.setlocale(locale.LC_CTYPE)


def _parse(name: str) -> Region | None:
    match = _TAG.fullmatch(name.strip())
    return Region(match[1].lower(), match[2] and match[2].upper()) if match else None
