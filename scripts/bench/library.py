#!/usr/bin/env python3
"""How the library scales from 10,000 to 100,000 passages, on synthetic text and synthetic vectors.

Each size is measured in a process of its own, on a home that grows from one size to the next.
No model is called, so the times leave embedding out. Exits with 1 if a target is missed.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from assistant.app.erasing import Eraser
from assistant.config import load_settings
from assistant.core.documents import Document
from assistant.core.events import ignore
from assistant.core.filter import Filter
from assistant.library.library import Library
from assistant.library.syncing import sync_briefly, sync_until
from assistant.library.vectors import VectorIndex
from assistant.store.database import Store

PASSAGES_PER_DOCUMENT = 50
WORDS_PER_PASSAGE = 50
VOCABULARY = 60_000
QUERIES = 100
CANDIDATES = 24


class SyntheticEmbedder:
    """Points on a 16-dimensional subspace: like real embeddings, and unlike noise, they have neighbours."""

    model = "synthetic"

    def __init__(self, dimensions: int) -> None:
        self._basis = np.random.default_rng(0).normal(size=(16, dimensions))

    def query(self, text: str) -> list[float]:
        return (np.random.default_rng(zlib.crc32(text.encode())).normal(size=16) @ self._basis).tolist()

    def documents(self, texts: Sequence[str]) -> list[list[float]]:
        return [self.query(text) for text in texts]


def synthetic_words(number: int) -> np.ndarray:
    """The words of one document, a row for each passage, with frequencies that follow Zipf's law."""
    return (
        VOCABULARY ** np.random.default_rng(number).random((PASSAGES_PER_DOCUMENT, WORDS_PER_PASSAGE))
    ).astype(int)


def document(number: int) -> Document:
    sections = (" ".join(f"w{word}" for word in row) for row in synthetic_words(number).tolist())
    body = "".join(f"# Part\n{text}.\n" for text in sections)
    return Document(f"file:///{number}.md", f"Note {number}", body, "2025-01-01")


def question(number: int) -> str:
    """Six words of the document's first passage, less the commonest, which stand for stop words."""
    return " ".join([f"w{word}" for word in synthetic_words(number)[0] if word > 50][:6])


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def best_seconds(action: Callable[[], object]) -> float:
    """A search takes milliseconds, so one turn of another process on the core can double it."""
    return min(seconds(action) for _ in range(3))


def measure(home: Path, size: int, dimensions: int) -> dict[str, float]:
    settings = load_settings(home=home).model_copy(update={"chroma_url": None})
    store = Store(home)
    library, vectors = Library(store, settings), VectorIndex(store, settings, SyntheticEmbedder(dimensions))
    before, after = len(library.items()), size // PASSAGES_PER_DOCUMENT
    text = sum(seconds(partial(library.keep, document(n), "document")) for n in range(before, after))
    # The first call loads Chroma, which would flatter the larger size.
    vectors.catch_up(ignore, limit=1)
    indexing = seconds(lambda: vectors.catch_up(ignore))
    thousands = (after - before) * PASSAGES_PER_DOCUMENT / 1000

    asked = {number: question(number) for number in range(0, after, max(1, after // QUERIES))}
    found = sum(
        any((p.title, p.position) == (f"Note {number}", 0) for p in library.lexical(query, CANDIDATES))
        for number, query in asked.items()
    )
    lexical = [best_seconds(partial(library.lexical, query, CANDIDATES)) for query in asked.values()]
    nearest = [best_seconds(partial(vectors.nearest, query, CANDIDATES)) for query in asked.values()]
    exact = Filter(since=date.min)  # A filtered search compares every vector that passes.
    agreed = statistics.mean(
        len({*vectors.nearest(query, CANDIDATES)} & {*vectors.nearest(query, CANDIDATES, within=exact)})
        for query in list(asked.values())[:10]
    )
    children = sum(child.memory_info().rss for child in psutil.Process().children())
    vectors.close()
    cold = seconds(lambda: vectors.nearest("w100", CANDIDATES))
    eraser = Eraser(store, library, vectors)
    removal = seconds(lambda: eraser.carry_out(eraser.plan_removal([document(after // 20 + 1).url])))
    vectors.close()
    first_removal = seconds(lambda: eraser.carry_out(eraser.plan_removal([document(after // 20 + 2).url])))
    for removed in (1, 2):
        library.keep(document(after // 20 + removed), "document")
    vectors.close()
    store.close()

    def start_up() -> None:
        opened = Store(home)
        Library(opened, settings).has(["document", "zim"])
        opened.close()

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "retrieval, ms": 1000 * statistics.median(map(sum, zip(lexical, nearest, strict=True))),
        "  by words, ms": 1000 * statistics.median(lexical),
        "  by vector, ms": 1000 * statistics.median(nearest),
        "first vector search, ms": 1000 * cold,
        "found by words": found / len(asked),
        "true neighbours found": agreed / CANDIDATES,
        "start-up, ms": 1000 * statistics.median(seconds(start_up) for _ in range(50)),
        "import, s per 1,000": (text + indexing) / thousands,
        "  text, s per 1,000": text / thousands,
        "  vectors, s per 1,000": indexing / thousands,
        "removing one file, s": removal,
        "  with Chroma to start, s": first_removal,
        "peak memory, MB": (peak + children) / 1e6,
        "disk, MB": sum(file.stat().st_size for file in home.rglob("*")) / 1e6,
    }


def measure_sync(folder: Path, files: int = 10_000) -> tuple[float, float]:
    """Seconds to sync a folder in which nothing has changed, and to list it with `stat`."""
    notes = folder / "notes"
    for number in range(files):
        (notes / str(number % 100)).mkdir(parents=True, exist_ok=True)
        (notes / str(number % 100) / f"{number}.md").write_text(f"Note {number}.")
    (notes / ".gitignore").write_text("".join(f"*.x{number}\n" for number in range(100)))
    library = Library(Store(folder / "home"), load_settings(home=folder / "home"))
    library.places.add(str(notes), "folder")
    sync_until(library, threading.Event())

    def walk(path: str) -> None:
        with os.scandir(path) as entries:
            for entry in entries:
                walk(entry.path) if entry.is_dir() else entry.stat()

    actions = (partial(sync_briefly, library, ignore), partial(walk, str(notes)))
    sync, listing = (statistics.median(seconds(action) for _ in range(7)) for action in actions)
    library.store.close()
    return sync, listing


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[10_000, 100_000], metavar="PASSAGES")
    parser.add_argument("--dimensions", type=int, default=384, help="384 as MiniLM, 768 as jina")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(measure(Path(options.measure[0]), int(options.measure[1]), options.dimensions)))
        return 0
    if not PASSAGES_PER_DOCUMENT <= options.sizes[0] <= options.sizes[1] - PASSAGES_PER_DOCUMENT:
        parser.error(f"the sizes must rise, by {PASSAGES_PER_DOCUMENT} or more")

    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, __file__, "--dimensions", str(options.dimensions), "--measure", home]
        small, large = (json.loads(subprocess.check_output([*command, str(size)])) for size in options.sizes)
    print(f"Synthetic text and {options.dimensions}-dimensional synthetic vectors; times are medians.")
    print(f"{'passages':26}{options.sizes[0]:>10,}{options.sizes[1]:>10,}{'ratio':>8}")
    for name in small:
        print(f"{name:26}{small[name]:10.2f}{large[name]:10.2f}{large[name] / small[name]:8.2f}")
    with tempfile.TemporaryDirectory() as folder:
        sync, listing = measure_sync(Path(folder).resolve())
    print(f"10,000 unchanged files: a sync takes {sync:.3f} s, and listing them {listing:.3f} s.")
    targets = {
        "a sync takes at most twice a listing, plus 0.1 s": sync <= 2 * listing + 0.1,
        "removal takes at most twice as long": large["removing one file, s"]
        <= 2 * small["removing one file, s"],
        "retrieval takes at most twice as long": large["retrieval, ms"] <= 2 * small["retrieval, ms"],
        "start-up does not grow (within 1 ms)": large["start-up, ms"] <= small["start-up, ms"] + 1,
        "import time a passage does not grow (within 25%)": (
            large["import, s per 1,000"] <= 1.25 * small["import, s per 1,000"]
        ),
        "peak memory is under 1.5 GB": large["peak memory, MB"] < 1500,
    }
    for target, met in targets.items():
        print(f"{'met' if met else 'MISSED':8}{target}")
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
