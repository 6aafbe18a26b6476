"""Counts and ages in words, the same in every interface."""

from datetime import UTC, datetime

_UNITS = (("year", 365 * 86400), ("month", 30 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def age(timestamp: str) -> str:
    """Such as "3 days ago". Empty for a date that cannot be read or lies ahead."""
    try:
        moment = datetime.fromisoformat(timestamp)
    except ValueError:
        return ""
    seconds = (datetime.now(UTC) - moment.replace(tzinfo=moment.tzinfo or UTC)).total_seconds()
    if seconds < -60:
        return ""
    if len(timestamp) == len("2000-01-01") and seconds < 86400:
        return "today"
    for unit, length in _UNITS:
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return "just now"
