"""Importing openai and instructor, the largest cost of a new process outside the model."""

import importlib
import sys
import threading
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from assistant.core.timing import without_collection

# Each of these imports hundreds of classes for services that we never call, as soon as one module in it is needed.
_CATALOGUES = ("openai.types", "openai.types.graders", "openai.types.responses")

_lock = threading.Lock()
_done = threading.Event()


def import_clients() -> None:
    with _lock:
        if _done.is_set():
            return
        with without_collection():  # They define thousands of classes.
            if "openai" not in sys.modules:
                _import_openai_without_catalogues()
            import instructor
            import openai.resources.chat  # noqa: F401

            # Patching anything loads its handlers.
            instructor.patch(create=print, mode=instructor.Mode.JSON_SCHEMA)
        _done.set()


def import_clients_meanwhile() -> None:
    """For a caller that is about to wait for a server."""
    if not _done.is_set():
        threading.Thread(target=import_clients).start()


def _import_openai_without_catalogues() -> None:
    root = find_spec("openai")
    assert root and root.origin, "openai is a dependency"
    deferred = [
        _defer(name, Path(root.origin).parent.joinpath(*name.split(".")[1:-1])) for name in _CATALOGUES
    ]
    for package in filter(None, deferred):
        parent, _, child = package.__name__.rpartition(".")
        setattr(importlib.import_module(parent), child, package)


def _defer(name: str, folder: Path) -> ModuleType | None:
    """Register a package whose modules can be imported, but whose own code runs only when a name is taken from it."""
    spec = PathFinder.find_spec(name, [str(folder)])
    if not (spec and (loader := spec.loader)):
        return None
    package = sys.modules[name] = module_from_spec(spec)

    def fill(attribute: str) -> Any:
        if vars(package).pop("__getattr__", None):
            loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = fill
    return package
