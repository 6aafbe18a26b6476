"""Counts and ages in words, the same in every interface."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime

from assistant.core.answers import NONE_CONFIRMED, UNVERIFIED, Claim

_UNITS = (("year", 365 * 86400), ("month", 30 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def day_in_words(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B %Y}"


def duration(seconds: float) -> str:
    unit, length = next(((u, n) for u, n in _UNITS if seconds >= 1.5 * n), ("second", 1))
    return f"about {count(round(seconds / length), unit)}"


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


def doubts(claims: Sequence[Claim], answer: str = "") -> Iterator[str]:
    """A line for each claim that the check did not confirm, and why. What the `answer` says itself is left out."""
    for claim in claims:
        text = claim.text if len(claim.text) <= 60 else claim.text[:59].rstrip() + "…"
        reason = f" ({claim.reason})" if claim.reason else ""
        cited, quote = "".join(f"[{n}]" for n in claim.sources), " ".join(claim.quote.split())
        says = f" {cited} says: “{quote}”" if quote and f"“{quote[:200]}" not in answer else ""
        if claim.verdict == "contradicted":
            yield f"✗ Contradicted: {text}{says or reason}"
        elif claim.verdict == "documented":
            yield f"· In the manual, though nothing confirms that it does the job: {text}"
        elif not claim.supported and not answer.startswith(NONE_CONFIRMED):
            yield f"! Unverified: {text}{reason}" + ("" if "`" in claim.text else says)


def unmarked_doubts(claims: Sequence[Claim], answer: str) -> list[str]:
    """Those of an answer that has no marks to show them: a text to send, or a command."""
    return [] if UNVERIFIED in answer else list(doubts(claims, answer))


def manual_lines(claims: Sequence[Claim]) -> list[str]:
    """What the sources say of an answer's code: a line for each option."""
    about_code = (claim for claim in claims if "`" in claim.text and claim.verdict != "contradicted")
    return list(dict.fromkeys(line for claim in about_code for line in claim.quote.splitlines()))
