"""The first stage on many messages in one process, with the models that the settings name. Nothing is searched.

    uv run scripts/bench/routing.py [FILE.jsonl] [--skip N] [-n N]

A line has a `message` or a `question`, and any of `route`, `shape` (fact or long), `history`, and `private`: the
words that no query may hold. The default file has model-labelled personal messages.
"""

import argparse
import asyncio
import json
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from assistant.app.services import Services
from assistant.config import load_settings
from assistant.core.events import Event, Generated, Routed


def judged(case: dict[str, Any], routed: Routed, calls: int) -> dict[str, bool]:
    sent = "" if routed.local else " ".join(routed.queries)
    if "private" in case:
        return {
            "nothing private sent": not any(word in sent for word in case["private"]),
            "searched": bool(sent),
        }
    scores = {"route right": routed.route == case.get("route", "search")}
    if routed.route == "search" and scores["route right"]:
        scores |= {"on the web": bool(sent), "in two calls": calls <= 2}
        if shape := case.get("shape"):
            scores[f"{shape} read as such"] = (routed.shape == "fact") == (shape == "fact")
    return scores


async def main(cases: list[dict[str, Any]]) -> None:
    totals: defaultdict[str, list[bool]] = defaultdict(list)
    seconds = []
    with tempfile.TemporaryDirectory() as home:
        services = Services(load_settings(home=home))
        for case in cases:
            events: list[Event] = []
            message, began = case.get("message") or case["question"], time.monotonic()
            routed = await services.route(message, case.get("history", []), events.append)
            seconds.append(time.monotonic() - began)
            scores = judged(case, routed, sum(isinstance(event, Generated) for event in events))
            for name, score in scores.items():
                totals[name].append(score)
            print(
                "ok  " if all(scores.values()) else "MISS",
                repr(message[:70]),
                *vars(routed).values(),
                flush=True,
            )
        await services.aclose()
    for name, values in totals.items():
        print(f"{name}: {sum(values)} of {len(values)}")
    print(f"median {statistics.median(seconds):.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "file", type=Path, nargs="?", default=Path(__file__).parent / "privacy/messages.jsonl"
    )
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("-n", type=int)
    options = parser.parse_args()
    lines = options.file.read_text("utf-8").split("\n")
    asyncio.run(main([json.loads(line) for line in lines if line][options.skip :][: options.n]))
