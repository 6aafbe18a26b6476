"""How many changes a watch tells, and how many false alarms it raises, on the configured model.

    watches.py CASES.jsonl

Each case is {"question", "title", "before", "after", "changed"}: one page's text at two times, and whether the fact
that is asked for differs. The page is served on loopback. A watch whose first answer confirmed nothing is counted apart.
"""

import asyncio
import json
import sys
import tempfile
from contextlib import aclosing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from assistant.app.services import Services
from assistant.app.watching import Watcher
from assistant.config import load_settings
from tests.web.site import Site


async def measure(case: dict) -> dict:
    with Site() as site, tempfile.TemporaryDirectory() as home:
        async with aclosing(Services(load_settings(home=home, **site.settings))) as services:
            site.article("/page", case["title"], case["before"])
            watch, answer = await Watcher(services).add(case["question"], mode="search")
            site.article("/page", case["title"], case["after"])
            rechecked = None
            if answered := any(claim.supported for claim in answer.claims):
                rechecked = bool(await Watcher(services).recheck(answer.conversation))
            [result] = await Watcher(services).run([watch])
    told = [[change.kind, change.was, change.now] for change in result.changes]
    return {
        "changed": case["changed"],
        "answered": answered,
        "run": told,
        "recheck": rechecked,
        "first": answer.answer,
    }


async def main(file: Path) -> None:
    results = []
    for line in file.read_text("utf-8").splitlines():
        results.append(await measure(json.loads(line)))
        print(json.dumps(results[-1], ensure_ascii=False), flush=True)
    for changed, name in ((True, "changes told"), (False, "false alarms")):
        cases = [result for result in results if result["changed"] == changed]
        answered = [result for result in cases if result["answered"]]
        print(
            f"{name}: {sum(bool(r['run']) for r in cases)} of {len(cases)}; of the {len(answered)} first answered,",
            f"{sum(bool(r['run']) for r in answered)} by a run and {sum(r['recheck'] for r in answered)} by a recheck",
        )


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]))) if sys.argv[1:] else sys.exit(__doc__)
