"""Times within a recording. A transcript has them as headings, so each passage keeps its own."""

import re

_HEADING = re.compile(r"▶ (?:(\d{1,4}):)?(\d\d?):(\d\d)$")


def clock(seconds: float) -> str:
    """As a player shows it: "14:32" or "1:02:03"."""
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def heading_at(seconds: float) -> str:
    """The sign tells it from an hour of the day, as in an agenda."""
    return f"▶ {clock(seconds)}"


def seconds_in(heading: str) -> int | None:
    """The time at which a passage under this heading starts, if it is from a recording."""
    if not (match := _HEADING.search(heading)):
        return None
    hours, minutes, seconds = (int(part or 0) for part in match.groups())
    return hours * 3600 + minutes * 60 + seconds
