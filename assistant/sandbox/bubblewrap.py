"""The sandbox for Linux without a container engine: namespaces around this machine's own Python.

There is no control group. The driver adds up the processes' memory, and so misses what the kernel alone
holds, such as an unmapped `memfd`.
"""

import asyncio
import contextlib
import os
import shutil
import signal
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from assistant.config import cache_folder
from assistant.sandbox.launcher import SCRATCH_FOLDERS, Launcher, Notify, Unavailable, driver_command
from assistant.text.plain import one_line

_PACKAGES = "/packages"
# Not all of /usr: projects and homes are sometimes kept under it.
_SYSTEM = [
    *(
        f"{root}/{name}"
        for root in ("/usr", "/usr/local", "")
        for name in ("bin", "sbin", "lib", "lib32", "lib64", "libexec")
    ),
    *("/usr/share", "/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache", "/etc/matplotlibrc"),
]
_NETWORK = [
    f"/etc/{name}"
    for name in ("resolv.conf", "hosts", "nsswitch.conf", "ssl/certs", "ssl/cert.pem", "pki/ca-trust")
]
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_BECOME_USER = (
    "import os, sys; user = int(sys.argv[1]); os.setgroups([]); os.setgid(user); os.setuid(user); "
    "os.execv(sys.argv[2], sys.argv[2:])"
)


class Bubblewrap(Launcher):
    name = "bubblewrap"
    _spawning: asyncio.Future[asyncio.subprocess.Process] | None = None
    _process: asyncio.subprocess.Process

    async def check(self) -> None:
        await self.spawn_confined([base_python(), "-I", "-S", "-c", "pass"])
        await self._finish("it could not start", _how_to_allow())

    async def start(self, notify: Notify) -> None:
        packages = await self._install_packages(notify) if self.packages else None
        await self.spawn_confined(driver_command(base_python()), packages)

    async def read(self) -> bytes:
        assert self._process.stdout
        return await self._process.stdout.read(1 << 18)

    async def write(self, data: bytes) -> None:
        assert self._process.stdin
        self._process.stdin.write(data)
        await self._process.stdin.drain()

    async def close(self) -> None:
        spawning, self._spawning = self._spawning, None
        if spawning is None:
            return
        try:
            process = await spawning
        except OSError:
            return
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        assert process.stdin
        process.stdin.close()
        await process.communicate()

    async def spawn_confined(self, command: list[str], packages: Path | None = None) -> None:
        bwrap = _find_bwrap()
        visible = _read_only([*_SYSTEM, *_interpreter_files(), *(_NETWORK if self.network else [])])
        prefix = []
        if os.getuid() == 0:
            # Linux exempts root from the process limit, even in a user namespace. An outer layer
            # therefore shows the same files to an ordinary user, who then starts the real sandbox.
            prefix = [bwrap, "--die-with-parent", *visible, "--ro-bind", bwrap, "/bwrap"]
            bwrap = "/bwrap"
            prefix += ["--bind", "/proc", "/proc", "--dev", "/dev", "--dir", "/tmp"]
            if packages:
                prefix += ["--ro-bind", str(packages), _PACKAGES]
                packages = Path(_PACKAGES)
            prefix += ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
            prefix += [base_python(), "-I", "-S", "-c", _BECOME_USER, str(self.user)]
        options = ["--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]
        options += ["--die-with-parent", "--new-session", "--as-pid-1", "--hostname", "sandbox"]
        options += ["--proc", "/proc", "--dev", "/dev"]
        options += ["--setenv", "PATH", f"{Path(base_python()).parent}:/usr/local/bin:/usr/bin:/bin"]
        for folder in SCRATCH_FOLDERS:
            options += ["--size", str(self.disk_bytes), "--tmpfs", folder]
        options += visible
        if self.network:
            options += ["--share-net"]
        if packages:
            options += ["--ro-bind", str(packages), _PACKAGES, "--setenv", "PYTHONPATH", _PACKAGES]
        options += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"]
        await self._spawn([*prefix, bwrap, *options, *command], env={})

    async def _install_packages(self, notify: Notify) -> Path:
        _find_bwrap()
        target = cache_folder() / "sandbox-packages" / self.packages_key(base_python() + sys.version)
        if target.is_dir():
            return target
        self.require_online_for_packages()
        notify(f"Installing {', '.join(self.packages)} for the sandbox, once.")
        uv = shutil.which("uv")
        pip = [uv, "pip", "install", "--python"] if uv else []
        pip += [base_python()] if uv else [base_python(), "-I", "-m", "pip", "install"]
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as staging:
            staged = Path(staging, "packages")
            # Wheels only: building a package would run its code on the host.
            options = ["--quiet", "--only-binary", ":all:", "--target", str(staged)]
            await self._spawn([*pip, *options, *self.packages], cwd=staging, umask=0o022)
            await self._finish("sandbox_packages could not be installed", "; check the names, and uv or pip")
            try:
                staged.rename(target)
            except OSError:
                if not target.is_dir():
                    raise
        return target

    async def _spawn(self, command: list[str], **options: Any) -> None:
        spawn = asyncio.create_subprocess_exec(
            *command,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            start_new_session=True,
            **options,
        )
        # If cancelled, asyncio would kill the first process alone, then wait for ever on its children.
        self._spawning = asyncio.ensure_future(spawn)
        self._process = await asyncio.shield(self._spawning)

    async def _finish(self, failure: str, fix: str) -> None:
        process = self._process
        try:
            output, _ = await process.communicate(b"")
        finally:
            await self.close()
        if process.returncode:
            raise Unavailable(f"{failure} ({one_line(output.decode(errors='replace')[-200:])}){fix}")


def base_python() -> str:
    """The interpreter behind any virtual environment, which itself may lie inside a project."""
    return os.path.realpath(getattr(sys, "_base_executable", sys.executable))


def _find_bwrap() -> str:
    if not sys.platform.startswith("linux"):
        raise Unavailable("it exists only on Linux")
    if bwrap := shutil.which("bwrap"):
        return os.path.realpath(bwrap)
    raise Unavailable("it is not installed; install the bubblewrap package")


def _how_to_allow() -> str:
    with contextlib.suppress(OSError):
        if _APPARMOR_SWITCH.read_text().strip() == "1":
            return (
                "; AppArmor restricts user namespaces here, so give bwrap the profile in "
                "docs/setup.md, or install Docker"
            )
    return "; it needs version 0.8 or later, and user namespaces"


def _interpreter_files() -> list[str]:
    """The program and its libraries, not its whole prefix, which can be as wide as ~/.local."""
    prefix = Path(sys.base_prefix).resolve()
    libraries = {str(prefix / "lib"), str(prefix / sys.platlibdir), sysconfig.get_config_var("LIBDIR") or ""}
    paths = [base_python(), *sorted(filter(None, libraries))]
    return [path for path in paths if not any(Path(path).is_relative_to(folder) for folder in _SYSTEM)]


def _read_only(paths: list[str]) -> list[str]:
    options = []
    for path in paths:
        if Path(path).is_symlink() and str(Path(path).resolve()) in paths:
            options += ["--symlink", str(Path(path).resolve()), path]
        elif Path(path).exists():
            # Parents that bubblewrap makes unasked are closed to other users.
            for parent in reversed(Path(path).parents[:-1]):
                options += ["--dir", str(parent)]
            options += ["--ro-bind", path, path]
    return options
