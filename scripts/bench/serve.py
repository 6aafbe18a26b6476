#!/usr/bin/env python3
"""`assistant serve` against a scripted model, with many clients at once.

Half of the clients hang up at random. It fails if a reply reaches another client or memory grows.
"""

import argparse
import asyncio
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import httpx
import psutil

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests.world import World

MOST_GROWTH_MB = 10


def question(number: int) -> str:
    return f"When did the Tarn Bridge open, asks visitor {number}?"


async def ask(client: httpx.AsyncClient, number: int, stream: bool = True) -> str:
    """The reply's content and trail."""
    body = {
        "model": "assistant",
        "messages": [{"role": "user", "content": question(number)}],
        "stream": stream,
    }
    return (await client.post("/chat/completions", json=body)).raise_for_status().text


async def crowd(
    world: World, client: httpx.AsyncClient, server: psutil.Process, clients: int, seconds: float
) -> list[str]:
    choose, seen, end = random.Random(0), Counter(), time.monotonic() + seconds

    def echo(request: dict) -> str:
        visitor = re.findall(r"visitor \d+", request["messages"][-1]["content"])[-1]
        return f"The Tarn Bridge opened in 1932, {visitor}."

    async def visit(hangs_up: bool) -> None:
        while time.monotonic() < end:
            seen["asked"] += 1
            number = seen["asked"]
            try:
                async with asyncio.timeout(choose.random() * patience[0] if hangs_up else None):
                    began, text = time.monotonic(), await ask(client, number, choose.random() < 0.5)
            except TimeoutError:
                seen["hung up"] += 1
                continue
            patience[0] = 1.2 * (time.monotonic() - began)  # So that some leave while their turn runs.
            is_own = set(re.findall(r"visitor (\d+)", text)) == {str(number)} and "opened in 1932" in text
            seen["answered" if is_own else "crossed"] += 1

    async def watch() -> list[float]:
        sizes = []
        for _ in range(10):
            await asyncio.sleep(seconds / 10)
            world.model.requests.clear()
            world.site.requests.clear()
            sizes.append(round(server.memory_info().rss / 1e6, 1))
        return sizes

    patience, world.model.respond = [1.0], echo
    sizes, *_ = await asyncio.gather(watch(), *(visit(hangs_up=bool(n % 2)) for n in range(clients)))
    print(json.dumps({**seen, "memory_mb": sizes}))
    growth = sizes[-1] - sizes[1]
    return ["a reply crossed"] * bool(seen["crossed"]) + [f"memory grew by {growth:.0f} MB"] * (
        growth > MOST_GROWTH_MB
    )


async def main(options: argparse.Namespace) -> list[str]:
    async with World() as world:
        world.model.respond = lambda request: "The Tarn Bridge opened in 1932."
        command = [sys.executable, "-m", "assistant", "serve", "--port", "0", "--json"]
        environment = os.environ | world.model.environment | world.site.environment
        with subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
        ) as server:
            try:
                url = json.loads(server.stdout.readline())["url"]
                async with httpx.AsyncClient(base_url=url, timeout=120, trust_env=False) as client:
                    return await crowd(
                        world, client, psutil.Process(server.pid), options.clients, options.seconds
                    )
            finally:
                server.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=300)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ASSISTANT_HOME"] = scratch
        sys.exit("\n".join(asyncio.run(main(parser.parse_args()))) or None)
