"""How a table grows with its documents, on a scripted model, and how long questions about a long sheet take.

Each size runs in a process of its own. The exit status is 1 if ten times the documents take over twelve times as long.
"""

import asyncio
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from assistant.core.documents import Document
from assistant.core.events import ignore
from assistant.library.importing import add_to_library
from tests.tables.invoices import AMOUNT, IS_OPEN, PAID, reader
from tests.world import World


async def table(size: int) -> dict[str, float]:
    async with World() as world:
        for n in range(size):
            text = f"Invoice. The supplier is Firm {n}. The total is £{n + 10}. {IS_OPEN}"
            world.services.library.keep(Document(f"file:///nowhere/{n}.txt", f"{n}.txt", text), "document")
        respond = reader(PAID, AMOUNT)
        world.model.respond = lambda request: world.model.requests.clear() or respond(request)
        await world.ask("hello")
        await asyncio.to_thread(world.services.verifier.load)
        began = time.process_time()
        async for event in world.session.stream("What do my unpaid invoices come to?", strategy="each"):
            last = event
        assert len(last.answer.table.rows) == size
        return {"seconds": round(time.process_time() - began, 1)}


async def total(rows: int) -> dict[str, float]:
    """CPU seconds for a first and a second question, with the sheet attached and then in the library."""
    sheet = Path(os.environ["ASSISTANT_HOME"]).with_name("sales.csv")
    lines = (f"2025-03-{n % 28 + 1:02},s{n % 9},item {n % 5003},{n % 7},{n % 997}.25\n" for n in range(rows))
    sheet.write_text("day,shop,item,units,cost\n" + "".join(lines))
    seconds = {}
    async with World() as world:
        await world.ask("hello")
        for place, files in (("attached", [sheet]), ("library", [])):
            if not files:
                own = world.services
                await add_to_library(own.library, own.vectors, own.fetcher, [str(sheet)], ignore)
                world.restart()
            for turn, sql in (
                ("first", "SUM(cost) FROM sales"),
                ("second", "shop, AVG(cost) FROM sales GROUP BY 1"),
            ):
                world.model.route("sheet")
                world.model.say({"sql": f"SELECT {sql}"})
                began = time.process_time()
                answer = await world.ask(
                    f"What is the {turn} cost of each shop?", files=files if turn == "first" else []
                )
                seconds[f"{place}, {turn}"] = round(time.process_time() - began, 2)
                assert f"{rows:,} rows" in answer.answer, answer.answer
    return seconds


def apart(job: str, size: int) -> dict:
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"ASSISTANT_HOME": f"{scratch}/home"}
        result = json.loads(
            subprocess.check_output([sys.executable, __file__, job, str(size)], env=environment)
        )
    print(job, size, result, flush=True)
    return result


if __name__ == "__main__" and sys.argv[1:]:
    seconds = asyncio.run({"table": table, "total": total}[sys.argv[1]](int(sys.argv[2])))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (
        1024**2 if sys.platform == "darwin" else 1024
    )
    print(json.dumps(seconds | {"peak MB": peak}))
elif __name__ == "__main__":
    small, large, _ = apart("table", 100), apart("table", 1000), apart("total", 200_000)
    sys.exit(large["seconds"] > 12 * small["seconds"])
