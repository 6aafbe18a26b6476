"""The records of a server that we started, and the process that stops it once it is idle.

Run as a program with the records' folder. It imports nothing of ours, so that it starts quickly.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import BaseFileLock, FileLock

STOP_SECONDS = 5
_POLL_SECONDS = 1


class ServerRecords:
    """Each user of the server holds a file lock, which the system releases even after `kill -9`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.log = folder / "ollama.log"
        self._process = folder / "process"
        self._keep_warm = folder / "keep-warm"

    def changing(self) -> BaseFileLock:
        """Held by whoever starts, joins, leaves or stops the server."""
        return self._lock("changing.lock")

    def lease(self) -> BaseFileLock:
        lease = self._lock(f"{os.urandom(8).hex()}.user")
        lease.acquire()
        return lease

    def started(self, pid: int) -> None:
        self._process.write_text(f"{pid} {psutil.Process(pid).create_time()}")

    def process(self) -> psutil.Process | None:
        with suppress(OSError, ValueError, psutil.Error):
            pid, started = self._process.read_text().split()
            process = psutil.Process(int(pid))
            # Process ids are reused; the start time tells ours from another.
            if abs(process.create_time() - float(started)) < 2 and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None

    def keep_warm(self, seconds: float) -> None:
        """Start the idle time afresh, and see that a watcher is watching it."""
        self._keep_warm.write_text(str(seconds))
        if self.process() and not self._is_held("watcher.lock"):
            detached([sys.executable, "-P", __file__, str(self.folder)])

    def stop_if_idle(self) -> bool:
        if self._in_use():
            self._keep_warm.touch()
            return False
        with suppress(OSError, ValueError):
            # Ollama logs every request, so another program's use counts too.
            used = max(file.stat().st_mtime for file in (self._keep_warm, self.log))
            if abs(time.time() - used) < float(self._keep_warm.read_text()):
                return False
        self.stop()
        return True

    def stop(self) -> bool:
        """False if it was not running."""
        if process := self.process():
            _stop(process)
        self._process.unlink(missing_ok=True)
        return process is not None

    def watch(self) -> None:
        with suppress(TimeoutError), self._lock("watcher.lock").acquire(timeout=STOP_SECONDS) as watching:
            server = self.process()
            while server and self.folder.exists():
                with self.changing():
                    if not (server := self.process()) or self.stop_if_idle():
                        watching.release()  # before the next server can start and look for a watcher
                        return
                time.sleep(_POLL_SECONDS)
            if server:  # the cache was deleted, so nothing else can stop it now
                _stop(server)

    def _in_use(self) -> bool:
        for file in self.folder.glob("*.user"):
            if self._is_held(file.name):
                return True
            file.unlink(missing_ok=True)
        return False

    def _is_held(self, name: str) -> bool:
        try:
            with self._lock(name).acquire(blocking=False):
                return False
        except TimeoutError:
            return True

    def _lock(self, name: str) -> BaseFileLock:
        return FileLock(self.folder / name, thread_local=False)


def detached(
    command: list[str], environment: dict[str, str] | None = None, output: int = subprocess.DEVNULL
) -> "subprocess.Popen[bytes]":
    """Neither our Ctrl+C nor the closing of our terminal reaches it, and it holds no pipe or folder of ours."""
    return subprocess.Popen(
        command,
        env=environment,
        cwd=Path(sys.executable).anchor,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,
        creationflags=sum(
            getattr(subprocess, name, 0) for name in ("CREATE_NEW_PROCESS_GROUP", "CREATE_NO_WINDOW")
        ),
    )


def _stop(server: psutil.Process) -> None:
    runners = []
    with suppress(psutil.Error):
        runners = server.children(recursive=True)
        server.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        # Not `wait`: another assistant's child stays a zombie until that assistant collects it.
        while server.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
            time.sleep(0.01)
    for process in (server, *runners):
        with suppress(psutil.Error):
            process.kill()


if __name__ == "__main__":
    ServerRecords(Path(sys.argv[1])).watch()
