"""How long a stage takes: reporting it, and sparing it the garbage collector."""

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager

from assistant.core.events import Emit, Timed


@contextmanager
def timed(stage: str, emit: Emit) -> Iterator[None]:
    began = time.monotonic()
    yield
    emit(Timed(stage, time.monotonic() - began))


@contextmanager
def without_collection() -> Iterator[None]:
    """For work that makes many objects and frees none, during which each collection is wasted."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()
