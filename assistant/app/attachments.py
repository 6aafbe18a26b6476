"""The files that come with a message."""

import filecmp
import re
from collections.abc import Sequence
from pathlib import Path

from assistant.core.errors import UsageError
from assistant.formats.kinds import KIND_OF_SUFFIX, PICTURES

# A picture or a recording is mostly named for another reason than its words: "how do I resize logo.png?"
_SUFFIX = f"(?:{'|'.join(re.escape(suffix) for suffix in KIND_OF_SUFFIX if suffix not in PICTURES)})"
_FILE_NAME = re.compile(
    rf"""["'`]([^"'`\n]{{1,250}}{_SUFFIX})["'`]|(?<!\S)([\w~./\\:-]{{1,250}}{_SUFFIX})\b""",
    re.IGNORECASE,
)


def files_for(message: str, given: Sequence[Path]) -> list[Path]:
    """The given files, and those that a short message names: "plot sales.csv". Pasted text names none."""
    for file in given:
        if not file.is_file():
            raise UsageError(f"{file} is not a file. Check the path.")
    named = (
        [Path(quoted or bare) for quoted, bare in _FILE_NAME.findall(message)] if len(message) < 500 else []
    )
    return [*given, *(file for file in map(_existing, named) if file and not _is_given(file, given))]


def _is_given(named: Path, given: Sequence[Path]) -> bool:
    """A bare name means the attachment. With a folder it may be another file: last year's of that name."""
    namesakes = [file for file in given if file.name == named.name]
    return any(len(named.parts) == 1 or filecmp.cmp(named, file, shallow=False) for file in namesakes)


def _existing(file: Path) -> Path | None:
    try:
        file = file.expanduser()
        return file if file.is_file() and file.stat().st_size else None
    except (OSError, RuntimeError):
        return None
