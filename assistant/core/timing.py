"""Reports how long a stage took."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from assistant.core.events import Emit, Timed


@contextmanager
def timed(stage: str, emit: Emit) -> Iterator[None]:
    began = time.monotonic()
    yield
    emit(Timed(stage, time.monotonic() - began))
