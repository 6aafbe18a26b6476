"""True sentences that answer a question, and true sentences about it that do not, made from question sets."""

from collections import Counter
from collections.abc import Iterator
from heapq import nlargest
from pathlib import Path

from claim_cases import Case, lines
from web import Corpus

from assistant.core.answers import Source
from assistant.text.sentences import sentences
from assistant.text.words import terms

_QUESTIONS = 80
Sentence = tuple[Source, str, set[str]]


def every_set(data: Path) -> dict[str, list[Case]]:
    sets = {name: list(_cases(data / name, steps)) for name, steps in (("wiki", 1), ("hotpot", 2))}
    return sets | {"news": list(_other_events(data / "news"))}


def _other_events(folder: Path) -> Iterator[Case]:
    """Where the pages lack the answer, the closest sentence tells of another event. A model answers with it."""
    corpus = Corpus(folder)
    for name, answers in (("questions", True), ("unanswerable", False)):
        for at, case in enumerate(lines(folder / f"{name}.jsonl")[:_QUESTIONS]):
            asked, pages = terms(case["question"]), [page for page, _ in corpus.search(case["question"])[:5]]
            found = [
                (len(asked & terms(f"{page['title']} {text}")), page["title"], text, paragraph)
                for page in pages
                for paragraph in page["text"][:8000].splitlines()
                for text in sentences(paragraph)
                if len(text) < 400 and any(a.lower() in text.lower() for a in case["answers"]) == answers
            ]
            if found:
                _, title, text, paragraph = max(found)
                cited = [Source(1, title, title, paragraph[:600])]
                yield {
                    "question": case["question"],
                    "text": text,
                    "cited": cited,
                    "supported": answers,
                    "half": 1 + at % 2,
                }


def _cases(folder: Path, steps: int) -> Iterator[Case]:
    """An answer of two steps has the sentence closest to the question too, which by itself is no answer."""
    pool = list(_sentences(folder))
    spread = Counter(term for _, _, held in pool for term in held)
    for at, case in enumerate(lines(folder / "questions.jsonl")[:_QUESTIONS]):
        asked = terms(case["question"])
        ranked = nlargest(30, pool, key=lambda s: sum(spread[term] ** -0.5 for term in sorted(asked & s[2])))
        has = [any(answer.lower() in text.lower() for answer in case["answers"]) for _, text, _ in ranked]
        if (
            True not in has
            or False not in has
            or any(answer in case["question"] for answer in case["answers"])
        ):
            continue
        right, other = ranked[has.index(True)], ranked[has.index(False)]
        for answers, used in ((True, [other, right][-steps:]), (False, [other])):
            yield {
                "question": case["question"],
                "text": " ".join(text for _, text, _ in used),
                "cited": [source for source, _, _ in used],
                "supported": answers,
                "half": 1 + at % 2,
            }


def _sentences(folder: Path) -> Iterator[Sentence]:
    for page in lines(folder / "pages.jsonl.gz"):
        for section in filter(None, page["text"].split("## ")):
            title, _, body = (
                section.partition("\n") if "## " in page["text"] else (page["title"], "", section)
            )
            source = Source(1, page["id"], title, body)
            yield from ((source, text, terms(f"{title} {text}")) for text in sentences(body))
