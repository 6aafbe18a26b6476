"""A draft's footnotes and its list of references, and which of them a mark in the text points to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from assistant.audits.addresses import addresses_in

# "[^a]: …", "[a]: …", "[1] …", "1. …", "¹ …" and, at the foot of a PDF's page, "1 …".
LABEL = re.compile(
    r" {0,3}(?:[-*] )?(?:\[(?P<defined>[^\[\]\n]+)\]:|\[(?P<bracketed>\d{1,3})\](?!\()\.?"
    r"|\^?(?P<number>\d{1,3})(?:[.)]? |(?=http))|(?P<raised>[⁰¹²³⁴-⁹]{1,3}))"
)
YEAR = r"(?:1[6-9]|20)\d\d[a-z]?"
# "Lind, A. and Oke, B. (2021)", "Lind A, Oke B. 2021." and "Met Office (2021)."
_AUTHORS_AND_YEAR = re.compile(
    rf"(?:[-*] )?(?P<authors>[^\W\d][^\d()\[\]\n]{{1,300}}?)(?: \((?={YEAR}[^()]*\)[.,:]? )|\. )(?P<year>{YEAR})\b"
)
_SAME_AS_LAST = re.compile(r"\W*ibid\b", re.IGNORECASE)
_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_LONGEST_RANGE = 50


@dataclass(frozen=True)
class Entry:
    """A line that a mark may point to. One that is `defined` is Markdown's own, and no part of the text."""

    start: int
    end: int
    addresses: tuple[str, ...]
    label: str = ""
    authors: str = ""
    year: str = ""
    defined: bool = False


class References:
    """A numbered line may as well be a step or an argument. It is a reference once a mark has pointed to it."""

    def __init__(self, text: str) -> None:
        self.entries = list(_entries(text))
        self.cited: set[Entry] = set()

    def labelled(self, label: str, after: int) -> Entry | None:
        """Notes may be numbered anew on each page, so the next one with an address is taken."""
        entries = [entry for entry in self.entries if entry.label == _plain(label)]
        later = [entry for entry in entries if entry.defined or entry.start > after]
        best = [entry for entry in later if entry.defined] or [entry for entry in later if entry.addresses]
        return self._cite(best[0] if best else later[-1] if later else None)

    def numbered(self, numbers: str, after: int) -> list[Entry]:
        """For "1", "1, 4" and "2-5"."""
        labels: list[int] = []
        for first, last in re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", _plain(numbers)):
            labels += range(int(first), int(last or first) + 1)[:_LONGEST_RANGE]
        return [entry for label in labels if (entry := self.labelled(str(label), after))]

    def by_author(self, names: str, year: str, after: int) -> Entry | None:
        """`names` are the words before the year, among which the first author's surname stands."""
        words = set(re.findall(r"[\w'’-]+", names.casefold()))
        for entry in reversed(self.entries):
            surname = re.split(r"[ ,.]", entry.authors.casefold())[0]
            if entry.year == year and entry.start > after and surname in words:
                return self._cite(entry)
        return None

    def _cite(self, entry: Entry | None) -> Entry | None:
        if entry:
            self.cited.add(entry)
        return entry


def _entries(text: str) -> Iterator[Entry]:
    last: tuple[str, ...] = ()
    for line in re.finditer(r"[^\n]+", text):
        if label := LABEL.match(line[0]):
            rest = line[0][label.end() :]
            last = addresses_in(rest) or (last if _SAME_AS_LAST.match(rest) else ())
            name = next(filter(None, label.groups()))
            work = _AUTHORS_AND_YEAR.match(rest.strip())
            authors, year = work.groups() if work else ("", "")
            yield Entry(line.start(), line.end(), last, _plain(name), authors, year, bool(label["defined"]))
        elif work := _AUTHORS_AND_YEAR.match(line[0]):
            yield Entry(*line.span(), addresses_in(line[0]), "", work["authors"], work["year"])


def _plain(label: str) -> str:
    return " ".join(label.translate(_DIGITS).casefold().split())
