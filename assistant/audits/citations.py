"""Finds a draft's sentences, and the addresses that each one cites."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace

from assistant.audits.addresses import ADDRESS, IMAGE, TARGET, address_of, addresses_in
from assistant.audits.references import YEAR, Entry, References
from assistant.verify.markup import INLINE_CODE, Statement, blocks, statements

_NUMBERS = r"\d{1,3}(?: ?[-–,] ?\d{1,3})*"
_NAME = r"[A-ZÀ-Þ][\w'’-]+"
_MARK = re.compile(
    rf"""
      (?P<image>{IMAGE})
    | \[(?P<text>(?:[^\[\]\n]|\[[^\[\]\n]*\])*)\]{TARGET.replace(" ", "[ ]")}
    | <?(?P<bare>{ADDRESS.replace(" ", "[ ]")})>?
    | \[(?P<note>\^[^\[\]\s]+)\]
    | (?: \[ | \(note[ ] | <sup> ) (?P<numbers>{_NUMBERS.replace(" ", "[ ]")}) (?: \] | \) | </sup> )
    | \[(?P<words>[^\[\]\n]+)\] (?:\[(?P<name>[^\[\]\n]*)\])?
    # Raised, or set small in a PDF. After a short word or a number it is a power or part of a name.
    | (?: (?<=[a-z]{{3}}) | (?<=[a-z)%][.,;:”"]) | (?<=[.,][”"])
        | (?<=\d{{4}})(?!\d) | (?<=\d[.,])(?!\d) | (?<=\b(?:1[6-9]|20)\d\d\.)(?=[\d,–-]+(?:[ ][A-Z]|\n|$)) )
      \^?(?P<raised>[⁰¹²³⁴-⁹]+(?:,[⁰¹²³⁴-⁹]+)* | \d{{1,3}}(?:[-–,]\d{{1,3}})*) (?=[.,;:]?(?:\s|$))
    | (?P<narrative>{_NAME}(?:[ ](?:{_NAME}|and|&|et[ ]al\.?)){{0,5}}) (?P<when>[ ]\((?P<year>{YEAR})(?:,[^()\n]*)?\))
    | \((?P<works>[^()\n]*[^\W\d][.,]*[ ]{YEAR}(?:[,;][^()\n]*)?)\)
    """,
    re.VERBOSE,
)
# A link whose words only name the link: "1", "[2]", "source" or an address.
_BARE_LABEL = re.compile(rf"\[?\^?\d{{1,3}}\]?|(?i:source)|[\w-]+(?:\.[a-z]{{2,}})+(?:/\S*)?|{ADDRESS}|\W*")
_CUT = "\0"
# What is left of "(a; b)", "(see a)" and "Source: a" once the citations are cut, and the space before a cut.
_LEFTOVERS = re.compile(
    rf" *\((?i:sources?:? |see |via )?{_CUT}[{_CUT},; ]*\)|(?: +|^)(?i:sources?): *{_CUT}[{_CUT},; ]*\.?$"
    rf"|(?<={_CUT})[,;] ?(?={_CUT})|(?<=\S) +(?={_CUT})",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Sentence:
    """`start` and `end` are places in the draft, with the citations. The statement is without them.

    One that is only `listed`, as a reference that nothing points to, claims nothing, but its source may be dead.
    `unaddressed`: it cites a note that gives no address, such as a book.
    """

    start: int
    end: int
    statement: Statement
    addresses: tuple[str, ...] = ()
    listed: bool = False
    unaddressed: bool = False


@dataclass(frozen=True)
class _Citation:
    """`words` is the part of it that belongs to the sentence."""

    start: int
    end: int
    addresses: tuple[str, ...]
    words: tuple[int, int] = (0, 0)


def sentences_of(draft: str) -> list[Sentence]:
    """In the draft's order. Each paragraph must be on one line."""
    prose = "".join(text if code is None else re.sub(r".", " ", text) for text, code in blocks(draft))
    masked = INLINE_CODE.sub(lambda code: "`" * len(code[0]), prose)
    references = References(masked)
    citations = list(_citations(masked, references))
    lists = _reference_lists(masked, references)
    citations = [cite for cite in citations if not any(start <= cite.start < end for start, end in lists)]
    found = _claims(_without(prose, citations, lists), citations)
    cited = {address for sentence in found for address in sentence.addresses}
    hidden = [entry.start for entry in references.entries if entry.defined]
    for line in re.finditer(r"[^\n]+", masked):
        addresses = addresses_in(line[0])
        if line.start() not in hidden and (others := tuple(a for a in addresses if a not in cited)):
            start = line.end() - len(re.sub(r"^[\s#>*+-]*(?:\d+[.)] )?", "", line[0]))
            found.append(
                Sentence(start, line.end(), Statement(draft[start : line.end()]), others, listed=True)
            )
    return sorted(found, key=lambda sentence: sentence.start)


def _citations(text: str, references: References) -> Iterator[_Citation]:
    position = 0
    while mark := _MARK.search(text, position):
        citation = _citation(mark, references)
        if citation:
            yield citation
        position = mark.end() if citation else mark.start() + 1


def _citation(mark: re.Match[str], references: References) -> _Citation | None:
    start, end = mark.span()
    entries: list[Entry | None]
    words = (0, 0)
    if mark["image"]:
        return _Citation(start, end, ())
    if mark["bare"] or mark["text"] is not None:
        address = address_of(mark["bare"] or mark["enclosed"] or mark["target"] or "")
        if mark["text"] and not _is_label(mark, "text"):
            words = mark.span("text")
        return _Citation(start, end, (address,) if address else (), words)
    if numbers := mark["numbers"] or mark["raised"]:
        entries = [*references.numbered(numbers, end)]
    elif mark["narrative"]:
        entries, start = [references.by_author(mark["narrative"], mark["year"], end)], mark.start("when")
    elif mark["works"]:
        works = re.findall(rf"([^;]+?) ({YEAR})\b", mark["works"])
        entries = [references.by_author(names, year, end) for names, year in works]
    elif mark.string[end : end + 1] == ":" and mark.string[start - 1 : start] in ("", "\n"):
        return None  # The definition itself.
    else:
        entries = [references.labelled(mark["note"] or mark["name"] or mark["words"], end)]
        if mark["words"] and not _is_label(mark, "words"):
            words = mark.span("words")
    if not any(entries):
        return None
    return _Citation(start, end, tuple(a for entry in entries if entry for a in entry.addresses), words)


def _is_label(link: re.Match[str], group: str) -> bool:
    """Whether a link's words are no part of a sentence: they name the link, or stand apart from any sentence."""
    before, after = (
        link.string[max(0, link.start() - 10) : link.start()],
        link.string[link.end() : link.end() + 3],
    )
    apart = re.search(r"""[.!?]["”]? $|\) $""", before) and re.match(r"\.?(?:\n|$)| \[", after)
    bracketed = re.search(r"\((?:see )?$|\)[,;] $", before) and re.match(r"\)|[,;] \[", after)
    ends_itself = link[group].rstrip().endswith((".", "!", "?"))
    return bool(_BARE_LABEL.fullmatch(link[group]) or bracketed or (apart and not ends_itself))


def _reference_lists(text: str, references: References) -> list[tuple[int, int]]:
    """Where the notes stand: the entries that are cited, and those in one run with them."""
    runs: list[list[Entry]] = []
    for entry in references.entries:
        if (
            runs
            and not text[runs[-1][-1].end : entry.start].strip()
            and runs[-1][-1].defined == entry.defined
        ):
            runs[-1].append(entry)
        else:
            runs.append([entry])
    return [(run[0].start, run[-1].end) for run in runs if run[0].defined or references.cited & set(run)]


def _without(prose: str, citations: list[_Citation], lists: list[tuple[int, int]]) -> str:
    """The text with `_CUT` for each character that claims nothing, so that every place is kept."""
    characters = list(prose)
    for start, end in [*lists, *((cite.start, cite.end) for cite in citations)]:
        characters[start:end] = _CUT * (end - start)
    for start, end in (cite.words for cite in citations):
        characters[start:end] = prose[start:end]
    links = {cite.start for cite in citations if cite.words[1]}
    return _LEFTOVERS.sub(
        lambda left: left[0] if left.end() in links else _CUT * len(left[0]), "".join(characters)
    )


def _claims(cut: str, citations: list[_Citation]) -> list[Sentence]:
    places = [at for at, character in enumerate(cut) if character != _CUT]
    starts = [cite.start for cite in citations]

    def cited(start: int, end: int) -> list[_Citation]:
        return citations[bisect_left(starts, start) : bisect_left(starts, end)]

    found: list[Sentence] = []
    for placed in statements(cut.replace(_CUT, "")):
        if placed.end == placed.start:
            continue
        # A citation that follows a sentence is its own, and so is a link that opens it.
        start, end = places[placed.start], places[placed.end - 1] + 1
        opening = bisect_right(starts, start) - 1
        if opening >= 0 and citations[opening].end > start:
            start = citations[opening].start
        while cut[end : end + 1] == _CUT:
            end += 1
        own = cited(start, end)
        line = cut.rfind("\n", 0, start) + 1, (cut.find("\n", end) + 1 or len(cut))
        if placed.statement.cells:
            own = own or cited(*line)
        elif placed.statement.lead_in and not own:
            own = cited(*_lead_in(cut, line[0]))
        addresses = tuple(dict.fromkeys(address for cite in own for address in cite.addresses))
        sentence = Sentence(start, end, placed.statement, addresses, unaddressed=bool(own) and not addresses)
        found.append(replace(sentence, listed=True) if _is_only_a_link(sentence, own) else sentence)
    return found


def _lead_in(cut: str, before: int) -> tuple[int, int]:
    """The last sentence that ends in a colon and its line."""
    return [
        (0, 0),
        *(m.span() for m in re.finditer(rf"[^.\n]*[:：][*{_CUT}]*$", cut[:before], re.MULTILINE)),
    ][-1]


def _is_only_a_link(sentence: Sentence, own: list[_Citation]) -> bool:
    """As an item of a reading list is. With a full stop, it is a sentence."""
    whole = any(cite.start <= sentence.start and sentence.end <= cite.end for cite in own)
    return whole and not sentence.statement.text.endswith((".", "!"))
