"""Time the chat as a terminal sees it: from launch to the first frame, and from a key to its echo.

It runs the real command in a pseudo-terminal (so not on Windows), against a scripted model server.
The exit status is 1 if a target is missed.
"""

import argparse
import os
import pty
import select
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

from assistant.core.answers import Answer, Claim, Source  # noqa: E402
from assistant.memory.conversations import Conversations  # noqa: E402
from assistant.store.database import Store  # noqa: E402
from tests.fakes import FakeModel  # noqa: E402

PAINT_TARGET, TYPING_TARGET = 1.5, 2.0
CHAT = ["-m", "assistant", "--offline"]  # offline, set-up offers no download
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static

class Empty(App):
    def compose(self):
        yield Static("for commands")

Empty().run()
"""
FIRST_FRAME = "for commands"
KEYS = "абвгдежзийклмнопрстуфхцчшщъыьэюя"  # on screen only once typed
ANSWER = Answer(
    "It opened in **1932** [1].\n\n- Trains cross it.\n- So do cars.\n\n```python\nprint(2026 - 1932)\n```",
    "search",
    ["bridge opening year"],
    sources=[Source(1, "https://example.org/bridge", "Harbour Bridge", "It opened in 1932.")],
    claims=[Claim("It opened in 1932.", [1], True, verdict="supported")],
)


class Terminal:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def type(self, text: str) -> None:
        os.write(self._descriptor, text.encode())

    def wait_for(self, text: str) -> None:
        seen = b""
        while text.encode() not in seen:
            if not select.select([self._descriptor], [], [], 60)[0]:
                sys.exit(f"The screen never showed {text!r}.")
            seen += os.read(self._descriptor, 65536)

    def wait_for_quiet(self, seconds: float) -> None:
        while select.select([self._descriptor], [], [], seconds)[0]:
            os.read(self._descriptor, 65536)


@contextmanager
def launched(arguments: list[str]) -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [sys.executable, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, cwd=ROOT
    )
    os.close(theirs)
    try:
        yield Terminal(ours)
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def first_paint(arguments: list[str]) -> float:
    began = time.perf_counter()
    with launched(arguments) as terminal:
        terminal.wait_for(FIRST_FRAME)
        return time.perf_counter() - began


def typing_delays(arguments: list[str], model: FakeModel, loaded: str) -> list[float]:
    model.requests.clear()
    delays = []
    with launched(arguments) as terminal:
        terminal.wait_for(loaded)
        while not model.requests:  # the warm-up call is the last thing that start-up does
            terminal.wait_for_quiet(0.1)
        terminal.wait_for_quiet(1)
        for key in KEYS:
            began = time.perf_counter()
            terminal.type(key)
            terminal.wait_for(key)
            delays.append(time.perf_counter() - began)
            terminal.wait_for_quiet(0.05)
    return delays


def save_conversation(home: Path, turns: int) -> None:
    with closing(Store(home)) as store, store.transaction():
        conversations = Conversations(store)
        conversation = conversations.create("Bridges")
        for number in range(1, turns + 1):
            turn = conversations.begin_turn(conversation, f"Question-{number}?")
            conversations.finish_turn(turn, ANSWER, private=False)


def report(name: str, ours: list[float], against: str, base: list[float], target: float) -> bool:
    measured, baseline = statistics.median(ours), statistics.median(base)
    print(
        f"{name}: {measured * 1000:.1f} ms; {against}: {baseline * 1000:.1f} ms; "
        f"{measured / baseline:.2f} times (target {target}; medians of {len(ours)})"
    )
    return measured <= target * baseline


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9, help="launches of each app")
    parser.add_argument("--turns", type=int, default=500)
    options = parser.parse_args()
    with FakeModel() as model, tempfile.TemporaryDirectory() as folder:
        home = Path(folder, "home")
        for name in [name for name in os.environ if name.startswith("ASSISTANT_")]:
            del os.environ[name]
        os.environ.update(model.environment, ASSISTANT_HOME=str(home))
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed copy is compiled, as Textual is
        os.environ.update(TERM="xterm-256color", COLUMNS="100", LINES="30")
        save_conversation(home, options.turns)

        # The apps take turns, so that a change in load hits both. The first pair fills the disk cache.
        pairs = [(first_paint(CHAT), first_paint(["-c", EMPTY_APP])) for _ in range(options.runs + 1)][1:]
        ours, empty = map(list, zip(*pairs, strict=True))
        paints = report("First paint", ours, "empty Textual app", empty, PAINT_TARGET)

        short = typing_delays(CHAT, model, FIRST_FRAME)
        long = typing_delays([*CHAT, "--continue"], model, f"Question-{options.turns}?")
        types = report(f"Key to echo, {options.turns} turns", long, "no turns", short, TYPING_TARGET)
    sys.exit(0 if paints and types else 1)


if __name__ == "__main__":
    main()
