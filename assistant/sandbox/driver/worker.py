"""Runs the code, one cell after another in one namespace, as a notebook does."""

from __future__ import annotations

import ast
import base64
import contextlib
import importlib.util
import json
import linecache
import os
import re
import resource
import socket
import stat
import sys
import threading
import traceback
import types
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

CHUNK_BYTES = 1 << 18
MAX_TEXT = 50_000
MAX_MESSAGE_BYTES = 1 << 19
IMAGES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")
IPYTHON_SYNTAX = re.compile(r"^\s*(?:\w+\s*=\s*)?[%!]", re.MULTILINE)


class FinalAnswer(BaseException):
    """Not an Exception, so that the code's own `except Exception` lets it through."""


class Worker:
    def __init__(self, channel: socket.socket) -> None:
        channel.set_inheritable(False)
        self.channel = channel
        self.requests = channel.makefile("rb")
        self.setup = json.loads(self.requests.readline())
        self.folder = Path(self.setup["folder"])
        self.pid = os.getpid()
        self.host_is_free = threading.Lock()
        self.stamps: dict[Path, tuple[int, int]] = {}
        self.functions: list[str] = []
        self.final: str | None = None
        self.figures = 0
        # A real __main__, so that pickle and multiprocessing find what the code defines.
        self.module = sys.modules["__main__"] = types.ModuleType("__main__")
        self.namespace = vars(self.module)

    def serve(self) -> None:
        for limit, value in [
            (resource.RLIMIT_DATA, self.setup["memory_bytes"]),
            (resource.RLIMIT_FSIZE, self.setup["disk_bytes"]),
            (resource.RLIMIT_NPROC, self.setup["processes"]),
            (resource.RLIMIT_CORE, 0),
        ]:
            resource.setrlimit(limit, (value, value))
        warnings.filterwarnings("ignore", message=".*non-(interactive|GUI).*")
        for line in self.requests:
            request = json.loads(line)
            if request["kind"] == "ping":
                self.send(kind="ready")
            elif request["kind"] == "file":
                self.receive_file(request)
            elif request["kind"] == "run":
                self.run(request)

    def send(self, **message: Any) -> None:
        text = self.setup["token"] + json.dumps(message, ensure_ascii=False, default=plain)
        data = f"\n{text}\n".encode(errors="replace")
        if len(data) > MAX_MESSAGE_BYTES and message["kind"] == "call":
            raise ValueError("the arguments are too large")
        self.channel.sendall(data)

    def receive_file(self, request: dict[str, Any]) -> None:
        path = self.folder / request["name"]
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb" if request["first"] else "ab") as file:
            file.write(base64.b64decode(request["data"]))
        self.stamps[path] = stamp(path)

    def run(self, request: dict[str, Any]) -> None:
        for name in self.functions:
            self.namespace.pop(name, None)
        self.functions, self.final = request["functions"], None
        self.namespace.update({name: self.host_function(name) for name in self.functions})
        self.namespace["final_answer"] = self.final_answer
        self.namespace.setdefault("display", print)
        outcome: dict[str, Any] = {}
        try:
            value = self.execute(request["code"], f"<cell {request['number']}>")
            outcome["result"] = None if value is None else shorten(repr(value))
        except FinalAnswer:
            pass
        except MemoryError:
            outcome["out_of_memory"] = True
        except BaseException as error:
            if not (isinstance(error, SystemExit) and not error.code):
                outcome["error"] = shorten(describe(error))
        if os.getpid() != self.pid:
            # The code forked, and this copy has come to the end of it too.
            os._exit(0)
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
        with self.host_is_free:
            if "out_of_memory" not in outcome:
                self.save_figures()
                self.send_files()
            self.send(kind="done", number=request["number"], final=self.final, **outcome)

    def execute(self, code: str, name: str) -> Any:
        try:
            tree = ast.parse(code, name)
        except SyntaxError:
            if not (IPYTHON_SYNTAX.search(code) and importlib.util.find_spec("IPython")):
                raise
            code = self.expand_magics(code)
            tree = ast.parse(code, name)
        linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, name, "exec", dont_inherit=True), self.namespace)
        if isinstance(last, ast.Expr):
            return eval(compile(ast.Expression(last.value), name, "eval", dont_inherit=True), self.namespace)
        return None

    def expand_magics(self, code: str) -> str:
        """IPython is slow to import, so it is started by the first cell that uses its syntax."""
        from IPython.core.interactiveshell import InteractiveShell
        from traitlets.config import Config

        config = Config({"HistoryManager": {"enabled": False}})
        shell = InteractiveShell.instance(user_module=self.module, config=config)
        # Figures come back as files, whichever backend a notebook habit asks for.
        return str(shell.transform_cell(re.sub(r"(?m)^%matplotlib.*", "", code)))

    def final_answer(self, answer: Any) -> None:
        self.final = shorten(str(answer))
        raise FinalAnswer

    def host_function(self, name: str) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            with self.host_is_free:
                self.send(kind="call", name=name, args=args, kwargs=kwargs)
                reply = json.loads(self.requests.readline())
            if "error" in reply:
                raise RuntimeError(f"{name} failed: {reply['error']}")
            return reply["value"]

        return call

    def save_figures(self) -> None:
        """Open figures become files, unless the code has just saved a picture itself."""
        pyplot = sys.modules.get("matplotlib.pyplot")
        if pyplot is None:
            return
        if not any(path.suffix in IMAGES for path in self.changed_files()):
            for number in pyplot.get_fignums():
                self.figures += 1
                try:
                    pyplot.figure(number).savefig(self.folder / f"figure-{self.figures}.png")
                except Exception as error:
                    print(f"A figure could not be drawn: {error}", file=sys.stderr)
        pyplot.close("all")

    def changed_files(self) -> dict[Path, tuple[int, int]]:
        changed = {}
        for parent, folders, files in os.walk(self.folder):
            folders[:] = sorted(name for name in folders if name != "__pycache__")
            links = [name for name in folders if Path(parent, name).is_symlink()]
            for path in (Path(parent, name) for name in sorted(files + links)):
                with contextlib.suppress(OSError):
                    if self.stamps.get(path) != (current := stamp(path)):
                        changed[path] = current
        return changed

    def send_files(self) -> None:
        for path, current in self.changed_files().items():
            self.stamps[path] = current
            name = path.relative_to(self.folder).as_posix()
            try:
                if not stat.S_ISREG(path.lstat().st_mode):
                    raise OSError
                with path.open("rb") as file:
                    for offset in range(0, max(current[1], 1), CHUNK_BYTES):
                        data = base64.b64encode(file.read(CHUNK_BYTES)).decode()
                        self.send(kind="file", name=name, data=data, first=offset == 0, size=current[1])
            except OSError:
                self.send(kind="skipped", name=name)


def stamp(path: Path) -> tuple[int, int]:
    status = path.lstat()
    return status.st_mtime_ns, status.st_size


def plain(value: Any) -> Any:
    """JSON for what has none: NumPy and pandas values as numbers or lists, the rest as text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def shorten(text: str) -> str:
    return text if len(text) <= MAX_TEXT else text[:MAX_TEXT] + "…"


def describe(error: BaseException) -> str:
    """The exception, then the lines of the code that led to it. Library frames would only cost tokens."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith("<cell")]
    places = [(frame.lineno, frame.line) for frame in frames[-3:]]
    message = str(error)
    if isinstance(error, SyntaxError) and (error.filename or "").startswith("<cell"):
        message, places = error.msg, [(error.lineno, (error.text or "").strip())]
    lines = [f"  line {number}: {line}" for number, line in places]
    return "\n".join([f"{type(error).__name__}: {message}", *lines])


if __name__ == "__main__":
    Worker(socket.socket(fileno=int(sys.argv.pop()))).serve()
