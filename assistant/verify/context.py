"""What a page says once for all its figures: the scale of a table, and the day that "today" is."""

import re
from datetime import date, timedelta

from assistant.core.answers import Source
from assistant.core.documents import day_of
from assistant.verify.figures import WRITTEN_DAY, figures

_SCALE = re.compile(
    r"\b(?i:in (thousand|million|billion)s)\b(?! of (?!(?:U\.?S\.? )?(?i:dollars|euros|pounds)))(?:[^\n)]*(?i:(except)))?"
)
_AMOUNT = re.compile(
    r"(?P<before>\(?[-−]?[$€£]? ?\(?)(?P<number>(?!(?:19|20)\d\d$)\d[\d,]*(?P<decimals>\.\d+)?)\)?"
)
_NEAR_DAY = re.compile(r"\b(?:today|tonight|(yesterday)|(tomorrow))\b", re.IGNORECASE)


def scale_of(source: Source, whole: str) -> str:
    """The last note such as "(in millions, except per share)" in the passage or above it in its section."""
    if "|" not in source.text:
        return ""
    above = whole[: max(0, whole.find(source.text.rpartition("\n")[2]))]
    section = re.split(r"\n#|\f", above[-20_000:])[-1]
    notes = [note[0] for note in _SCALE.finditer(f"{source.heading}\n{section}\n{source.text}")]
    return notes[-1] if notes else ""


def scaled(cell: str, note: str) -> str:
    """A cell that is an amount, with its scale. What a note excepts, such as earnings a share, has decimals."""
    amount, scale = _AMOUNT.fullmatch(cell.strip()), _SCALE.match(note)
    if not (amount and scale) or (scale[2] and amount["decimals"]):
        return cell
    return f"{amount['before'].replace('(', '')}{amount['number']} {scale[1].lower()}"


def with_scales(text: str, note: str = "") -> str:
    """The text with each table's scale in its cells. `note` is the one that holds at its start."""
    lines = []
    for line in text.split("\n"):
        note = "" if line.startswith(("#", "\f")) else note
        note = found[0] if (found := _SCALE.search(line)) else note
        is_row = note and line.startswith("|")
        lines.append("|".join(scaled(cell, note) for cell in line.split("|")) if is_row else line)
    return "\n".join(lines)


def near_days(source: Source, text: str) -> dict[date, str]:
    """The days that the text calls "today" or "yesterday". That is all that the day of a page vouches for."""
    if not (published := day_of(source.published)):
        return {}
    return {published + timedelta(bool(w[2]) - bool(w[1])): w[0].lower() for w in _NEAR_DAY.finditer(text)}


def in_its_words(statement: str, source: Source) -> str:
    """The statement with each date as the passage gives it: as "today", or without the page's own year."""
    published, near = day_of(source.published), near_days(source, source.text)

    def reworded(found: re.Match[str]) -> str:
        said, year = figures(found["day"])[0], int(found["year"] or 0)
        for day, word in near.items():
            if said.number == day.month * 100 + day.day and year in (0, day.year):
                return word
        is_unsaid = published and year == published.year and str(year) not in source.text
        is_given = any(other.measure == "day" and said.is_given_by(other) for other in figures(source.text))
        return found[0][: found.end("day") - found.start()] if is_unsaid and is_given else found[0]

    return WRITTEN_DAY.sub(reworded, statement) if published else statement
