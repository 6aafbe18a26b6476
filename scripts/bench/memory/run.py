"""Measures memory on the model-labelled sets beside this file, with the models that the settings name.

    uv run scripts/bench/memory/run.py learning|recall|changes|scale [--skip N] [-n N]

learning  messages.jsonl: the share of lasting facts that are saved, and the junk.
recall    requests.jsonl, among facts.txt: the share of requests whose fact the model is shown. No chat model.
changes   changes.jsonl: old facts that are rightly and wrongly marked as replaced.
scale     the time of a search in 10,000 and in 100,000 generated messages. No chat model.
"""

import argparse
import asyncio
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from assistant.app.services import Services
from assistant.config import load_settings
from assistant.core.approval import refuse
from assistant.core.events import ignore
from assistant.memory.importing import import_conversations
from assistant.memory.meaning import Meaning
from assistant.memory.message_index import MessageIndex
from assistant.memory.recall import bearing_on
from assistant.memory.requests import MemoryRequests

HERE = Path(__file__).parent
FACTS = (HERE / "facts.txt").read_text("utf-8").splitlines()


def cases(name: str, options: argparse.Namespace) -> list[dict[str, Any]]:
    lines = (HERE / f"{name}.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines[options.skip :: options.step][: options.n]]


@asynccontextmanager
async def empty_home() -> AsyncIterator[Services]:
    with tempfile.TemporaryDirectory() as home:
        services = Services(load_settings(home=home, learn="auto", offline=True))
        try:
            yield services
        finally:
            await services.aclose()


async def measure_learning(options: argparse.Namespace) -> None:
    learnt, junk = [], []
    async with empty_home() as services:
        for case in cases("messages", options):
            model = await services.model(ignore)
            requests = MemoryRequests(
                services.memory,
                lambda: services.eraser,
                services.settings,
                model,
                refuse,
                ignore,
                None,
                saves=True,
                attended=False,
            )
            await requests.learn(case["message"])
            saved = " | ".join(fact.text for fact in services.facts.items())
            services.store.change("DELETE FROM facts")
            (learnt if case["fact"] else junk).append(case["fact"] in saved if case["fact"] else bool(saved))
            print(f"{case['message']} → {saved}", flush=True)
    print(f"learnt {sum(learnt)} of {len(learnt)}; junk {sum(junk)} of {len(junk)}")


async def measure_recall(options: argparse.Namespace) -> None:
    used, alone, shown, needless = [], [], [], []
    async with empty_home() as services:
        for text in FACTS:
            services.facts.add(text, source="benchmark")
        search = services.memory.fact_search
        for case in cases("requests", options):
            facts = [fact.text for fact in bearing_on(case["request"], search, 12)]
            if case["fact"]:
                used.append(case["fact"] in facts)
                alone.append(case["fact"] in [fact.text for fact in search.search(case["request"], 6, 0)])
            (shown if case["fact"] else needless).append(len(facts))
            print("MISS" * (case["fact"] not in [None, *facts]), case["request"], "→", facts)
    print(f"used {sum(used)} of {len(used)}, among {sum(shown)} shown; by the nearest six alone {sum(alone)}")
    print(f"{sum(needless)} facts shown for {len(needless)} requests that need none")


async def measure_changes(options: argparse.Namespace) -> None:
    replaced: dict[bool, list[bool]] = {True: [], False: []}
    async with empty_home() as services:
        for case in cases("changes", options):
            services.store.change("DELETE FROM facts")
            services.facts.add(case["old"], source="benchmark")
            judge = partial(services.outdated_by, emit=ignore)
            saved = await services.memory.keep(case["new"], judge, ignore, source="benchmark")
            replaced[case["replaces"]].append(bool(saved.replaced))
            if bool(saved.replaced) != case["replaces"]:
                print("WRONG", case, flush=True)
    for right, word in ((True, "rightly"), (False, "wrongly")):
        print(f"{word} replaced {sum(replaced[right])} of {len(replaced[right])}")


class Mixer:
    """Embedding 100,000 messages would take an hour, so each gets the sum of its sentences' real vectors."""

    def __init__(self, model: str, meaning: Meaning) -> None:
        self.model, self._known = model, dict(zip(FACTS, meaning.vectors(FACTS), strict=True))

    def documents(self, texts: Sequence[str]) -> list[Any]:
        return [np.sum([self._known[part] for part in text.split(". ")], axis=0) for text in texts]


async def measure_scale(options: argparse.Namespace) -> None:
    questions = [case["request"] for case in cases("requests", options)[:3]] + [
        "Who keeps bees?",
        "the gate code",
    ]
    for size in (10_000, 100_000):
        home = options.homes / str(size)
        is_new = not home.exists()
        services = Services(load_settings(home=home))
        if is_new:
            fill(services, size)
        inside, whole = [], []
        services.memory.messages.search("a first search loads the models")
        for question in questions:
            began = time.perf_counter()
            services.memory.messages.search(question)
            inside.append(time.perf_counter() - began)
            command = [sys.executable, "-m", "assistant", "history", "search", question, "--home", home]
            subprocess.run(command, check=True, capture_output=True)
            whole.append(time.perf_counter() - began - inside[-1])
        print(f"{size:,}: command {statistics.median(whole):.2f} s; search {statistics.median(inside):.2f} s")
        await services.aclose()


def fill(services: Services, size: int) -> None:
    chance, store = random.Random(1), services.store
    chats = [
        {
            "id": number + 1,
            "messages": [
                {"role": role, "content": ". ".join(chance.sample(FACTS, 4))}
                for role in ("user", "assistant") * 10
            ],
        }
        for number in range(size // 20)
    ]
    file = services.settings.home / "generated.json"
    file.write_text(json.dumps(chats), "utf-8")
    import_conversations(services.conversations, file, ignore)
    mixer: Any = Mixer(services.settings.embed_model, services.memory.meaning)
    MessageIndex(store, Meaning(store, mixer)).add_vectors()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", choices=["learning", "recall", "changes", "scale"])
    parser.add_argument("-n", type=int)
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--step", type=int, default=1)
    parser.add_argument("--homes", type=Path, default=Path(tempfile.gettempdir(), "assistant-memory-scale"))
    chosen = parser.parse_args()
    asyncio.run(globals()[f"measure_{chosen.suite}"](chosen))
