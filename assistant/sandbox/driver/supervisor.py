"""The sandbox's first process. It relays between the host and the worker, and runs none of the code.

The code's output reaches it through pipes and leaves wrapped in messages, so printing cannot break
the protocol. When the host goes away its input ends and it exits, taking the whole sandbox along.
"""

from __future__ import annotations

import codecs
import contextlib
import ctypes
import json
import os
import queue
import re
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

PR_SET_DUMPABLE = 4
READ_BYTES = 1 << 16
MAX_LINE_BYTES = 1 << 20
IMAGE_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "PYTHONPATH")


class Supervisor:
    def __init__(self, worker_source: str, greeting: bytes) -> None:
        self.setup: dict[str, Any] = json.loads(greeting)
        self.out_of_memory = False
        self.requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.requests.put(greeting)
        self.give_up_privileges()
        self.channel, far_end = socket.socketpair()
        inherited = {name: os.environ[name] for name in IMAGE_VARIABLES if name in os.environ}
        self.worker = subprocess.Popen(
            [sys.executable, "-u", "-c", worker_source, str(far_end.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[far_end.fileno()],
            cwd=self.setup["folder"],
            env=inherited | self.setup["environment"],
        )
        far_end.close()

    def give_up_privileges(self) -> None:
        if os.getuid() == 0:
            user = self.setup["user"]
            Path(self.setup["folder"]).mkdir(exist_ok=True)
            os.chown(self.setup["folder"], user, user)
            os.setgroups([])
            os.setgid(user)
            os.setuid(user)
        # Without these, the code could open this process's pipes under /proc, or interrupt it.
        ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def listen(self) -> None:
        for line in sys.stdin.buffer:
            self.requests.put(line)
        os._exit(0)

    def deliver(self) -> None:
        """Apart from `listen`, so that a stuck worker cannot hide the end of the input."""
        try:
            while True:
                self.channel.sendall(self.requests.get(timeout=self.setup["idle_seconds"]))
        except queue.Empty:
            os._exit(0)
        except OSError:
            return

    def watch_memory(self) -> None:
        """The worker's own limit binds each process alone; this binds their sum, and reaps orphans."""
        while True:
            time.sleep(0.05)
            others = [int(entry.name) for entry in Path("/proc").glob("[0-9]*") if entry.name != "1"]
            limit = self.setup["memory_bytes"]
            # The quick measure counts shared pages repeatedly, so the slow one has the last word.
            if sum(map(resident_bytes, others)) > limit and sum(map(proportional_bytes, others)) > limit:
                self.out_of_memory = True
            for pid in others:
                with contextlib.suppress(OSError):
                    if self.out_of_memory:
                        os.kill(pid, signal.SIGKILL)
                    if pid != self.worker.pid:
                        os.waitpid(pid, os.WNOHANG)

    def relay(self) -> None:
        assert self.worker.stdout and self.worker.stderr
        streams = {self.worker.stdout.fileno(): "stdout", self.worker.stderr.fileno(): "stderr"}
        decoders = {pipe: codecs.getincrementaldecoder("utf-8")("replace") for pipe in streams}
        channel = self.channel.fileno()
        unfinished, alive = b"", True
        while alive:
            ready = select.select([channel, *streams], [], [], 0.2)[0]
            received = b""
            if channel in ready:
                with contextlib.suppress(ConnectionError):
                    received = self.channel.recv(READ_BYTES)
            alive = bool(received) or (channel not in ready and self.worker.poll() is None)
            # Whatever was printed before a message of the worker's must reach the host before it.
            for pipe in select.select(list(streams), [], [], 0)[0]:
                if data := os.read(pipe, READ_BYTES):
                    self.send(kind=streams[pipe], text=decoders[pipe].decode(data))
                else:
                    del streams[pipe]
            lines, _, unfinished = (unfinished[-MAX_LINE_BYTES:] + received).rpartition(b"\n")
            if lines:
                write(lines)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.worker.wait(0.5)
        self.send(kind="died", status=self.worker.returncode, out_of_memory=self.out_of_memory)

    def send(self, **message: Any) -> None:
        write((self.setup["token"] + json.dumps(message)).encode())


def write(lines: bytes) -> None:
    sys.stdout.buffer.write(b"\n" + lines + b"\n")
    sys.stdout.buffer.flush()


def resident_bytes(pid: int) -> int:
    return read_size(f"/proc/{pid}/status", "VmRSS")


def proportional_bytes(pid: int) -> int:
    return read_size(f"/proc/{pid}/smaps_rollup", "Pss") or resident_bytes(pid)


def read_size(file: str, field: str) -> int:
    try:
        found = re.search(rf"^{field}:\s+(\d+) kB", Path(file).read_text(errors="replace"), re.MULTILINE)
    except OSError:
        return 0
    return int(found[1]) * 1024 if found else 0


def main() -> None:
    supervisor = Supervisor(sys.argv[1], sys.stdin.buffer.readline())
    duties = [supervisor.listen, supervisor.deliver]
    # Only process 1 can be sure that every other process is the code's.
    if os.getpid() == 1:
        duties.append(supervisor.watch_memory)
    for duty in duties:
        threading.Thread(target=duty, daemon=True).start()
    try:
        supervisor.relay()
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
