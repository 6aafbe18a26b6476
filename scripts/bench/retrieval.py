#!/usr/bin/env python3
"""Retrieval and packing with no chat model: is the answer in the text that the model would be shown?

    retrieval.py [CORPUS ...] [--characters 1200] [--library] [--cache FOLDER]

A corpus with pages is searched as the web is, or with --library added whole. One with pdfs/ or
articles.jsonl.gz has a library for each document or language. Figures are for each half of the cases:
tune on the first, and report the second. With --cache, pages, vectors and the reranker's scores are
kept, so a second run costs only the packing.
"""

import argparse
import asyncio
import gzip
import hashlib
import json
import sqlite3
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from suites import contains, words
from web import Corpus

from assistant.app.services import Services
from assistant.config import load_settings
from assistant.core.documents import Document
from assistant.core.events import ignore
from assistant.core.filter import EVERYWHERE
from assistant.formats.read import parse, read_file
from assistant.models.reranker import Reranker
from assistant.retrieve.evidence import Evidence
from assistant.retrieve.found import Found
from assistant.retrieve.packing import pack
from assistant.retrieve.pages import PAGES
from assistant.retrieve.ranking import Ranked


def remember_scores(file: Path) -> None:
    db = sqlite3.connect(file, check_same_thread=False)
    db.execute("CREATE TABLE IF NOT EXISTS scores (pair PRIMARY KEY, score) WITHOUT ROWID")
    known, compute = dict(db.execute("SELECT * FROM scores")), Reranker.scores

    def scores(self: Reranker, question: str, texts: Sequence[str]) -> list[float]:
        keys = [hashlib.md5(f"{self.folder.name}\0{question}\0{text}".encode()).digest() for text in texts]
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        new = dict(zip(missing, compute(self, question, list(missing.values())), strict=True))
        known.update(new)
        with db:
            db.executemany("INSERT OR IGNORE INTO scores VALUES (?, ?)", new.items())
        return [known[key] for key in keys]

    Reranker.scores = scores


def shelf(corpus: Corpus, case: dict) -> Iterator[Document]:
    """What the library holds for this case."""
    if "document" in case:
        yield read_file(corpus.folder / "pdfs" / case["document"])
    elif "library" in case:
        for article in map(
            json.loads, gzip.decompress((corpus.folder / "articles.jsonl.gz").read_bytes()).splitlines()
        ):
            if article["library"] == case["library"]:
                yield Document(f"file:///{article['name']}", article["name"], article["text"])
    else:
        for page in corpus.pages.values():
            yield Document(f"file:///{page['id']}", page["title"], page["text"])


async def in_library(services: Services, corpus: Corpus, case: dict) -> Found:
    if not services.library.has(["document"]):
        for document in shelf(corpus, case):
            services.library.keep(document, "document")
    services.vectors.catch_up(ignore)
    return await services.research.local(case["question"], EVERYWHERE, ignore)


async def on_the_web(services: Services, corpus: Corpus, case: dict) -> Found:
    library, kept = services.library, []
    for page, _ in corpus.search(case["question"])[:PAGES]:
        if not (stored := library.lookup(url := f"http://pages.test/{page['id']}")):
            raw = corpus.folder / "raw" / f"{page['id']}.html.gz"
            read = parse(
                gzip.decompress(raw.read_bytes()) if raw.exists() else corpus.html(page["id"]).encode(), url
            )
            title = page["title"] if read.title == page["id"] else read.title
        kept.append(
            stored.id if stored else library.keep(Document(url, title, read.text, read.published), "web")
        )
    return await services.research.choose(case["question"], library.passages(kept), ignore)


def judge(case: dict, packed: list[Ranked], shown: str) -> tuple[str, float]:
    if "gold_page_numbers" in case:
        return "page found", any(item.passage.page in case["gold_page_numbers"] for item in packed)
    if "library" in case:  # Only the opening counts. A Chinese character says about as much as three letters.
        opening = "\n".join(item.passage.text for item in packed)[: 250 if case["library"] == "zh" else 750]
        found = "".join(words(case["answers"][0])) in "".join(words(opening))
        return "same language" if case["library"] == case["language"] else "across languages", found
    return "recall", fmean(contains(shown, point) for point in case.get("points") or [case["answers"]])


async def measure(folder: Path, args: argparse.Namespace, cache: Path) -> dict:
    corpus, homes = Corpus(folder), {}
    cases = [json.loads(line) for line in (folder / "questions.jsonl").read_text("utf-8").split("\n") if line]
    results, started = defaultdict(list), time.perf_counter()
    local = args.library or not corpus.pages
    for case in cases[args.skip :][: args.n]:
        name = (
            f"{folder.name}-{case.get('document') or case.get('library') or ('library' if local else 'web')}"
        )
        if name not in homes:
            homes[name] = Services(load_settings(home=cache / name, offline=True))
        found = await (in_library if local else on_the_web)(homes[name], corpus, case)
        packed, evidence = (
            pack(found, args.characters or (3000 if "points" in case else 1200)),
            Evidence(ignore),
        )
        shown = evidence.render(evidence.add([item.passage for item in packed]))
        measured, value = judge(case, packed, shown)
        results[measured].append(value)
        results["characters"].append(len(shown))
    for services in homes.values():
        await services.aclose()
    report = {
        "corpus": folder.name,
        "n": len(results["characters"]),
        "seconds": round(time.perf_counter() - started),
    }
    for measured, values in results.items():
        middle = len(values) // 2
        report[measured] = [round(fmean(half), 3) for half in (values[:middle], values[middle:]) if half]
    return report


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="*", default=[Path(__file__).parent / "sample" / "news"])
    parser.add_argument("--characters", type=int, help="default: 1200, or 3000 for cases with points")
    parser.add_argument("--library", action="store_true")
    parser.add_argument("--cache", type=Path)
    parser.add_argument("-n", type=int)
    parser.add_argument("--skip", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (cache := args.cache or Path(scratch)).mkdir(parents=True, exist_ok=True)
        remember_scores(cache / "scores.db")
        for folder in args.corpora:
            print(json.dumps(asyncio.run(measure(folder, args, cache))), flush=True)
