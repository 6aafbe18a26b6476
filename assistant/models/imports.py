"""Importing openai and instructor, the largest cost of a new process outside the model."""

import threading

from assistant.core.timing import without_collection

_lock = threading.Lock()
_done = threading.Event()


def import_clients() -> None:
    with _lock:
        if _done.is_set():
            return
        with without_collection():  # They define thousands of classes.
            import instructor
            import openai.resources.chat  # noqa: F401

            # Patching anything loads its handlers.
            instructor.patch(create=print, mode=instructor.Mode.JSON_SCHEMA)
        _done.set()


def import_clients_meanwhile() -> None:
    """For a caller that is about to wait for a server."""
    if not _done.is_set():
        threading.Thread(target=import_clients).start()
