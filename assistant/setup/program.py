"""Finding the Ollama program, and installing a private copy without root."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.config import cache_folder
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Progress
from assistant.text.plain import one_line

if TYPE_CHECKING:
    from rattler import RepoDataRecord

INSTALLER = "https://ollama.com/download"
# From this version Ollama runs models in a current llama.cpp, which is about twice as fast on a CPU.
CURRENT_ENGINE = (0, 30)
# Elsewhere the solver would pick a CUDA build, which is gigabytes.
_PACKAGE = "ollama" if sys.platform == "darwin" else "ollama * cpu*"


def version_numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


def private_folder() -> Path:
    return cache_folder() / "ollama"


def private_version() -> str:
    return (private_folder() / "complete").read_text()


def find_program() -> Path | None:
    """The user's own Ollama comes first: it may use a GPU."""
    found = shutil.which("ollama")
    return Path(found) if found else private_program()


def private_program() -> Path | None:
    folders = (private_folder() / name for name in ("bin", "Library/bin"))
    found = shutil.which("ollama", path=os.pathsep.join(map(str, folders)))
    return Path(found) if found and (private_folder() / "complete").exists() else None


async def newest_release() -> tuple[str, list["RepoDataRecord"]]:
    """The newest version that conda-forge has for this machine, and the packages that it takes."""
    from rattler import VirtualPackage, solve

    with _explained():
        packages = await solve(["conda-forge"], [_PACKAGE], virtual_packages=VirtualPackage.detect())
        [version] = [str(package.version) for package in packages if package.name.normalized == "ollama"]
    return version, packages


async def install_program(version: str, packages: list["RepoDataRecord"], emit: Emit) -> Path:
    from filelock import AsyncFileLock
    from rattler import install

    emit(Progress(f"Installing Ollama {version}"))
    with _explained():
        cache_folder().mkdir(parents=True, exist_ok=True)
        async with AsyncFileLock(cache_folder() / "ollama.lock"):
            if not (private_program() and private_version() == version):  # Another start may have been first.
                (private_folder() / "complete").unlink(missing_ok=True)
                await install(packages, private_folder(), cache_folder() / "packages", show_progress=False)
                (private_folder() / "complete").write_text(version)
        if not (program := private_program()):
            raise OSError("the package holds no program")
    return program


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # rattler's exceptions share no base class
        reason = one_line(str(error), 120)
        raise AssistantError(
            "download",
            f"Ollama could not be installed ({reason}). Check the network, or get it at {INSTALLER}.",
        ) from None
