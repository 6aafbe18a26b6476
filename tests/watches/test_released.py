"""The home here was written by the release of format 11, with a watch on the web, one in a space and one on a sheet."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from assistant.app.watching import Watcher
from tests.tables.invoices import write
from tests.watches.test_watches import FIFTY_FIVE, FORTY, publish

RENT, COSTS = "The rent is 940 pounds a month.", "item,cost\ntea,4\njam,7\n"


def move(home, before, after):
    """Give the stored paths and addresses those of this test."""
    texts = {"documents": ["url"], "turns": ["answer"], "watches": ["search"], "spaces": ["paths"]}
    with closing(sqlite3.connect(home / "assistant.db")) as db, db:
        db.create_function("moved", 1, lambda text: os.fsdecode(text).replace(before, after))
        for table, columns in (texts | {"places": ["path"], "files": ["path", "place"]}).items():
            kind = "TEXT" if table in texts else "BLOB"
            for column in columns:
                db.execute(f"UPDATE {table} SET {column} = CAST(moved({column}) AS {kind})")


async def test_released_watches_are_quiet_until_their_sources_change(world, home, tmp_path, encoders):
    shutil.unpack_archive(Path(__file__).parents[1] / "promises/home-11-watches.zip", home)
    papers = write(tmp_path / "papers", {"lease.txt": RENT, "costs.csv": COSTS})
    move(home, "/tmp/papers", str(papers))
    move(home, "http://127.0.0.1:43563", world.site.url)
    services = world.services
    assert services.spaces.get("flat").instructions == "Be brief."
    assert services.facts.restore(2).text == "My cat is Pickle" and len(services.facts.items()) == 1

    async def told(*replies):
        results = []
        for watch, reply in zip(services.watches.items(), replies, strict=True):
            world.model.respond = lambda _, reply=reply: reply
            results += await Watcher(services).run([watch])
        return [result.error or [(c.was, c.now) for c in result.changes] for result in results]

    total = {"sql": "SELECT SUM(cost) FROM costs"}
    publish(world, FORTY)
    assert await told(FORTY, RENT, total) == [[], [], []]
    publish(world, FIFTY_FIVE)
    (papers / "lease.txt").write_text(rent := RENT.replace("940", "990"))
    (papers / "costs.csv").write_text(f"{COSTS}rye,2\n")
    assert await told(FIFTY_FIVE, rent, total) == [[(FORTY, FIFTY_FIVE)], [(RENT, rent)], [("11", "13")]]
    assert set(world.site.queries) == {"What is the harbour mooring fee?"}
