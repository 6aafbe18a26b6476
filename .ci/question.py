"""Ask one question through a real model and a loopback site: python .ci/question.py PATH_TO_ASSISTANT"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.web.site import Site

ARTICLE = """The Karrowmere footbridge opened in 1987, after three years of work.
The footbridge crosses the river Senn and carries walkers between the market and the station.
Its deck is made of larch, and the town council repaints the railings every spring."""

with Site() as site, tempfile.TemporaryDirectory() as home:
    url = site.article("/footbridge", "The Karrowmere footbridge", ARTICLE)
    question = "In which year did the Karrowmere footbridge open?"
    done = subprocess.run(
        [sys.argv[1], "ask", question, "--mode", "search", "--json", "--verbose", "--home", home],
        env=os.environ | site.environment,
        cwd=home,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        timeout=240,
    )

print(done.stdout.decode())
assert done.returncode == 0
answer = json.loads(done.stdout)
assert answer["usage"]["model_calls"] >= 1
assert any(source["url"] == url and "1987" in source["text"] for source in answer["sources"])
assert "1987" in answer["answer"]
