"""Finding the Ollama program, and installing a private copy without root."""

import os
import shutil
import sys
from pathlib import Path

from assistant.config import cache_folder
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Progress
from assistant.text.plain import one_line

INSTALLER = "https://ollama.com/download"
# The version that is tested. It converts safetensors to GGUF, which later ones do not.
VERSION = "0.24"


def private_folder() -> Path:
    return cache_folder() / "ollama"


def find_program() -> Path | None:
    """The user's own Ollama comes first: it may use a GPU."""
    found = shutil.which("ollama")
    return Path(found) if found else _private_program()


def pinned_program() -> Path | None:
    """The private copy, unless it was installed at another version."""
    program = _private_program()
    return program if program and (private_folder() / "complete").read_text() == VERSION else None


def _private_program() -> Path | None:
    folders = (private_folder() / name for name in ("bin", "Library/bin"))
    found = shutil.which("ollama", path=os.pathsep.join(map(str, folders)))
    return Path(found) if found and (private_folder() / "complete").exists() else None


async def install_program(emit: Emit) -> Path:
    if program := pinned_program():
        return program
    from filelock import AsyncFileLock
    from rattler import VirtualPackage, install, solve

    emit(Progress("Installing Ollama"))
    # Elsewhere the solver would pick a CUDA build, which is gigabytes.
    package = f"ollama {VERSION}.*" + ("" if sys.platform == "darwin" else " cpu*")
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        async with AsyncFileLock(cache_folder() / "ollama.lock"):
            if not pinned_program():
                records = await solve(["conda-forge"], [package], virtual_packages=VirtualPackage.detect())
                await install(records, private_folder(), cache_folder() / "packages", show_progress=False)
                (private_folder() / "complete").write_text(VERSION)
        if program := pinned_program():
            return program
        reason = "the package holds no program"
    except Exception as error:  # rattler's exceptions share no base class
        reason = one_line(str(error), 120)
    raise AssistantError(
        "download", f"Ollama could not be installed ({reason}). Check the network, or get it at {INSTALLER}."
    )
