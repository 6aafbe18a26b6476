#!/usr/bin/env python3
"""Crawl a folder of HTML served on loopback, sync it unchanged, and remove it. No vectors are made.

    sites.py /usr/share/doc/python3/html [--questions CORPUS --prefix py-]

With --questions, the points of the corpus's questions are looked for offline in the crawled site, and in the
corpus's pages as a web search gives them. `--prefix` picks the questions by the ids of their gold pages.
"""

import argparse
import asyncio
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean
from urllib.parse import unquote, urljoin

from retrieval import judge, on_the_web
from web import Corpus

from assistant.app.services import Services
from assistant.config import load_settings
from assistant.core.events import ignore
from assistant.core.filter import EVERYWHERE
from assistant.library.crawling import Crawl, new_site
from assistant.library.sites import list_sites
from assistant.library.syncing import Report
from assistant.retrieve.evidence import Evidence
from assistant.retrieve.packing import pack


def linked_pages(folder: Path) -> set[str]:
    """Found on the disk, apart from the code that is measured."""
    found, waiting = {"/index.html"}, ["/index.html"]
    while waiting:
        page = waiting.pop()
        for link in set(
            re.findall(r'<a [^>]*?href="([^"#?]+\.html)', (folder / page[1:]).read_text("utf-8"))
        ):
            if (path := unquote(urljoin(page, link))) not in found and (folder / path[1:]).is_file():
                found.add(path)
                waiting.append(path)
    return found


async def crawl(services: Services, url: str, log: Path) -> dict:
    before, began, computed = log.stat().st_size, time.perf_counter(), time.process_time()
    site = await new_site(services.library, url, 5000)
    await Crawl(services.library, site, report := Report(), ignore).run()
    seconds, statuses = time.perf_counter() - began, re.findall(r'" (\d{3}) ', log.read_text()[before:])
    return {
        "seconds": round(seconds, 1),
        "CPU seconds": round(time.process_time() - computed, 1),
        "pages a second": round(list_sites(services.library)[0].pages / seconds, 1),
        "statuses": {status: statuses.count(status) for status in set(statuses)},
        "added": len(report.added),
        "failed": report.failed,
        "left out": report.left_out,
        "peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


async def recall(offline: Services, web: Services, folder: Path, prefix: str) -> dict:
    offline.vectors.catch_up = lambda *_, **__: 0
    corpus, results = Corpus(folder), {"site, offline": [], "web": []}
    for case in map(json.loads, (folder / "questions.jsonl").read_text("utf-8").splitlines()):
        if all(page.startswith(prefix) for page in case["gold_pages"]):
            here = await offline.research.local(case["question"], EVERYWHERE, ignore)
            for scores, found in zip(
                results.values(), (here, await on_the_web(web, corpus, case)), strict=True
            ):
                packed, evidence = pack(found, 3000), Evidence(ignore)
                scores.append(
                    round(
                        judge(case, packed, evidence.render(evidence.add([item.passage for item in packed])))[
                            1
                        ],
                        2,
                    )
                )
    return {name: {"recall": round(fmean(scores), 3), "each": scores} for name, scores in results.items()}


async def main(args: argparse.Namespace, scratch: Path, url: str, log: Path) -> None:
    services = Services(load_settings(home=scratch / "home", allow_hosts=url))
    for name in ("crawl", "sync"):
        print(name, json.dumps(await crawl(services, url, log)), flush=True)
    stored = {unquote(item.url).removeprefix(url[:-1]) for item in services.library.items()}
    linked = linked_pages(args.folder)
    print(f"{len(linked)} linked; missing {sorted(linked - stored)}; besides {sorted(stored - linked)}")
    print(f"database: {(scratch / 'home/assistant.db').stat().st_size / 1e6:.0f} MB", flush=True)
    if args.questions:
        offline, web = (
            Services(load_settings(home=scratch / name, offline=True)) for name in ("home", "web")
        )
        print(json.dumps(await recall(offline, web, args.questions, args.prefix)), flush=True)
        await offline.aclose()
        await web.aclose()
    began = time.perf_counter()
    services.eraser.carry_out(services.eraser.plan_removal([url]))
    print(f"removal: {time.perf_counter() - began:.1f} s; {len(services.library.items())} items left")
    await services.aclose()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--questions", type=Path)
    parser.add_argument("--prefix", default="")
    options = parser.parse_args()
    serve = [sys.executable, "-u", "-m", "http.server", "0", "-b", "127.0.0.1", "-d", options.folder]
    with (
        tempfile.TemporaryDirectory() as scratch,
        (log := Path(scratch, "log")).open("w") as errors,
        subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=errors, text=True) as server,
    ):
        try:
            address = re.search(r"http://[\d.:]+/", server.stdout.readline())[0]
            asyncio.run(main(options, Path(scratch), address, log))
        finally:
            server.kill()
