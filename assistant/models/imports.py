"""Importing openai and instructor, the largest cost of a new process outside the model."""

import gc
import threading

_lock = threading.Lock()
_done = threading.Event()


def import_clients() -> None:
    with _lock:
        if _done.is_set():
            return
        # They define thousands of classes and free nothing, so each collection meanwhile is wasted.
        collecting = gc.isenabled()
        gc.disable()
        try:
            import instructor
            import openai.resources.chat  # noqa: F401

            instructor.patch(
                create=print, mode=instructor.Mode.JSON_SCHEMA
            )  # patching anything loads its handlers
        finally:
            if collecting:
                gc.enable()
        _done.set()


def import_clients_meanwhile() -> None:
    """For a caller that is about to wait for a server."""
    if not _done.is_set():
        threading.Thread(target=import_clients).start()
