"""Each interface as a user's program meets it, in a process of its own. A method is a kind of job that it takes."""

import json
import os
import pty
import re
import select
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

ASSISTANT = [sys.executable, "-m", "assistant"]
PATIENCE = 120


@dataclass
class Job:
    """`source` is a file or an address. `way` is "report" or "each". The result must hold `expected`."""

    kind: str
    text: str
    expected: str
    source: str = ""
    way: str = ""


class Door:
    process: subprocess.Popen

    def takes(self, job: Job) -> bool:
        return hasattr(self, job.kind)

    def cpu(self) -> float:
        """Seconds so far, with those of its workers."""
        own, seconds = psutil.Process(self.process.pid), 0.0
        for process in (own, *own.children(recursive=True)):
            with suppress(psutil.Error):
                seconds += sum(process.cpu_times()[:4])
        return seconds

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()

    def _start(self, *command: str) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
        )

    def _say(self, message: object) -> None:
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def _hear(self) -> dict:
        return json.loads(self.process.stdout.readline())


class CommandLine(Door):
    """A new process for each job."""

    def cpu(self) -> float:
        return os.times().children_user + os.times().children_system

    def close(self) -> None:
        pass

    def ask(self, job: Job) -> str:
        flags = ["--file", job.source] if job.source else [f"--{job.way}"] if job.way else []
        return self._run("ask", job.text, *flags)

    def search(self, job: Job) -> str:
        return self._run("search", job.text, "--local")

    def check(self, job: Job) -> str:
        return self._run("check", job.text, "--file", job.source)

    def audit(self, job: Job) -> str:
        return self._run("check", job.source, "--citations")

    def read(self, job: Job) -> str:
        return self._run("read", job.source)

    def add(self, job: Job) -> str:
        return self._run("library", "add", job.source)

    def _run(self, *arguments: str) -> str:
        command = [*ASSISTANT, *arguments, "--yes", "--json"]
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=PATIENCE
        ).stdout


class Chat(Door):
    """In a pseudo-terminal, so not on Windows. A turn has ended when its answer is saved."""

    def __init__(self) -> None:
        self._terminal, theirs = pty.openpty()
        self.process = subprocess.Popen([*ASSISTANT, "--yes"], stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        self._settle()

    def ask(self, job: Job) -> str:
        before = self._last_turn()[0]
        self._enter(f"/{job.way} {job.text}" if job.way else job.text)
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            self._drain(0.02)
            number, answer = self._last_turn()
            if number > before and answer and '"status": "complete"' in answer:
                return answer
        return "no answer"

    def prepare(self, job: Job) -> None:
        for line in ("/new", *([f"/file {job.source}"] if job.source else [])):
            self._settle()
            self._enter(line)
        self._settle()

    def _enter(self, line: str) -> None:
        os.write(self._terminal, f"\x1b[200~{line}\x1b[201~".encode())
        self._drain(0.05)
        os.write(self._terminal, b"\r")

    def _drain(self, seconds: float) -> None:
        time.sleep(seconds)
        while select.select([self._terminal], [], [], 0)[0]:
            os.read(self._terminal, 65536)

    def _settle(self) -> None:
        """Until it is idle."""
        before = -1.0
        while (now := self.cpu()) > before + 0.01:
            before = now
            self._drain(0.4)

    def _last_turn(self) -> tuple[int, str | None]:
        with closing(sqlite3.connect(Path(os.environ["ASSISTANT_HOME"], "assistant.db"))) as database:
            return database.execute("SELECT id, answer FROM turns ORDER BY id DESC").fetchone() or (0, None)


class Page(Door):
    """The server's side of it: `page.py` measures the browser's."""

    def __init__(self) -> None:
        self._start(*ASSISTANT, "web", "--port", "0", "--no-open", "--json", "--yes")
        url = self._hear()["url"]
        origin = url.partition("/?")[0]
        options = {"trust_env": False, "follow_redirects": True, "timeout": PATIENCE}
        self._client = httpx.Client(base_url=origin, headers={"Origin": origin}, **options)
        self._client.get(url)

    def ask(self, job: Job) -> str:
        return self._submit(f"/c/{os.urandom(5).hex()}/ask", job.source, text=job.text, way=job.way)

    def search(self, job: Job) -> str:
        return self._client.get("/library", params={"find": job.text}).text

    def check(self, job: Job) -> str:
        return self._submit("/check", "", text=job.text, against=job.source)

    def audit(self, job: Job) -> str:
        return self._submit("/audit", job.source)

    def _submit(self, path: str, file: str, **form: str) -> str:
        if file:
            upload = {"file": (Path(file).name, Path(file).read_bytes())}
            form["attached"] = self._client.post("/attachments", files=upload).json()["id"]
        shown = self._client.post(path, data=form).text
        running = re.search(r'class="turn" data-work="(\w+)"', shown)
        return (
            self._client.get(f"/work/{running[1]}/events").text.rpartition("event: done")[2]
            if running
            else shown
        )


class Serve(Door):
    def __init__(self) -> None:
        self._start(*ASSISTANT, "serve", "--port", "0", "--json")
        self._client = httpx.Client(base_url=self._hear()["url"], trust_env=False, timeout=PATIENCE)

    def takes(self, job: Job) -> bool:
        return super().takes(job) and not job.source and not job.way

    def ask(self, job: Job) -> str:
        request = {"model": "assistant", "messages": [{"role": "user", "content": job.text}]}
        return self._client.post("/chat/completions", json=request).text


class Mcp(Door):
    def __init__(self) -> None:
        self._start(*ASSISTANT, "mcp", "--documents")
        client = {"name": "speed", "version": "1"}
        self._request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._say({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def takes(self, job: Job) -> bool:
        return super().takes(job) and (not job.source or job.source.startswith("http"))

    def ask(self, job: Job) -> str:
        tool, argument = {"report": ("report", "request"), "each": ("table", "question")}.get(
            job.way, ("ask", "question")
        )
        return self._request("tools/call", name=tool, arguments={argument: job.text})

    def check(self, job: Job) -> str:
        return self._request("tools/call", name="check", arguments={"text": job.text, "urls": [job.source]})

    def read(self, job: Job) -> str:
        return self._request("tools/call", name="read", arguments={"url": job.source})

    def _request(self, method: str, **parameters: object) -> str:
        self._say({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters})
        while "id" not in (reply := self._hear()):
            pass
        return json.dumps(reply, ensure_ascii=False)


class Python(Door):
    """A program that makes a new `Assistant` for each job. Run as a script, this file is that program."""

    def __init__(self) -> None:
        self._start(sys.executable, __file__)

    def ask(self, job: Job) -> str:
        self._say(vars(job))
        return json.dumps(self._hear(), ensure_ascii=False)

    check = ask


async def _program() -> None:
    from assistant import Assistant

    for line in sys.stdin:
        job = Job(**json.loads(line))
        sources = [job.source] if job.source else []
        async with Assistant() as assistant:
            if job.kind == "check":
                answer = await assistant.check(job.text, files=sources)
            else:
                answer = await assistant.ask(
                    job.text, files=sources, report=job.way == "report", each=job.way == "each"
                )
        print(json.dumps(answer.to_json()), flush=True)


if __name__ == "__main__":
    import asyncio

    asyncio.run(_program())
