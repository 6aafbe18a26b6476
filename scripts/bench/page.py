"""The page in Chromium, with a conversation of 200 turns and a library of 10,000 documents.

For each screen: its first paint, its size with all that it loads, and axe-core's serious faults in both colour schemes
and at both widths. The two long ones are scrolled to their ends. The exit status is 1 if a target is missed.
"""

import asyncio
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from itertools import product
from pathlib import Path

from axe_playwright_python.async_playwright import Axe
from playwright.async_api import Page, async_playwright

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from assistant.config import load_settings
from assistant.core.answers import Answer, Claim, Source
from assistant.core.documents import Document
from assistant.library.library import Library
from assistant.memory.conversations import Conversations
from assistant.store.database import Store
from tests.fakes import FakeModel

PAINT_MS, BYTES, FRAME_MS = 300, 150_000, 34
SAID = "The bridge opened in 1932."
ANSWER = Answer(
    "The bridge opened in 1932 [1]. It was painted green [unverified].\n\n- Trains cross it.\n\n```sh\necho 1932\n```",
    "search",
    sources=[Source(1, "https://example.org/bridge", "Harbour Bridge", SAID)],
    claims=[Claim(SAID, [1], True, SAID, verdict="supported"), Claim("It was painted green.", [], False)],
)
LOADED = """() => new Promise(done => new PerformanceObserver(list => {
  const paint = list.getEntriesByName("first-contentful-paint")[0];
  const loads = [...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")];
  if (paint) done([paint.startTime, loads.reduce((sum, load) => sum + load.encodedBodySize, 0)]);
}).observe({type: "paint", buffered: true}))"""
SCROLLED = """async step => {
  const frames = [];
  for (let last = await new Promise(requestAnimationFrame); document.querySelector("[data-more]"); ) {
    scrollBy(0, step);
    const now = await new Promise(requestAnimationFrame);
    frames.push(now - last);
    last = now;
  }
  return frames;
}"""


def fill(home: Path) -> str:
    with closing(Store(home)) as store, store.transaction():
        library, saved = Library(store, load_settings(home=home)), Conversations(store)
        for n in range(10_000):
            library.keep(Document(f"https://example.org/{n}", f"Page {n}", f"Page {n}. {SAID}"), "document")
        conversation = saved.create("Bridges")
        for n in range(200):
            saved.finish_turn(saved.begin_turn(conversation, f"Question {n}"), ANSWER, private=False)
    return conversation


async def measure(page: Page, address: str, step: int) -> dict:
    loads = []
    for _ in range(3):
        await page.goto(address)
        loads.append(await page.evaluate(LOADED))
    result = {
        "paint ms": round(statistics.median(paint for paint, _ in loads)),
        "bytes": loads[0][1],
        "faults": [],
    }
    for scheme, width in product(("light", "dark"), (375, 1280)):
        await page.emulate_media(color_scheme=scheme)
        await page.set_viewport_size({"width": width, "height": 800})
        found = (await Axe().run(page)).response["violations"]
        result["faults"] += [fault["id"] for fault in found if fault["impact"] in ("serious", "critical")]
    if step:
        result["95% of frames ms"] = round(
            statistics.quantiles(await page.evaluate(SCROLLED, step), n=20)[-1]
        )
    return result


async def main(url: str, conversation: str) -> bool:
    steps = dict.fromkeys(
        ("/", "/check", "/history", "/spaces", "/watches", "/memory", "/audit", "/settings"), 0
    )
    steps |= {f"/c/{conversation}": -200, "/library": 400}
    async with async_playwright() as playwright:
        page = await (await playwright.chromium.launch(executable_path=shutil.which("chromium"))).new_page()
        await page.goto(url)
        await asyncio.sleep(5)  # The encoders load.
        missed = False
        for path, step in steps.items():
            print(path, result := await measure(page, url.partition("/?")[0] + path, step), flush=True)
            missed |= bool(result["faults"]) or result["paint ms"] > PAINT_MS or result["bytes"] > BYTES
            missed |= result.get("95% of frames ms", 0) > FRAME_MS
    return missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, FakeModel() as model:
        conversation = fill(Path(home))
        command = [
            sys.executable,
            "-m",
            "assistant",
            "web",
            "--port",
            "0",
            "--no-open",
            "--json",
            "--offline",
        ]
        environment = model.environment | {"ASSISTANT_HOME": home}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as server:
            try:
                sys.exit(asyncio.run(main(json.loads(server.stdout.readline())["url"], conversation)))
            finally:
                server.terminate()
