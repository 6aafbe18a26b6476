"""An answer that is still being written must not bring back what another process has just erased.

An erasure leaves marks for a day. They are digests of addresses, and hold none of the text.
"""

import hashlib
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from assistant.core.answers import Answer
from assistant.store.database import Store, now

NOT_SAVED = "This answer was not saved: something that it drew on was erased while it was being written."


def mark_erased(store: Store, addresses: Iterable[str]) -> None:
    """Call it inside the erasure's transaction."""
    yesterday = (datetime.now(UTC) - timedelta(days=1)).isoformat()
    store.change("DELETE FROM erased WHERE time < ?", yesterday)
    if last_turn := store.value("SELECT max(id) FROM turns"):
        for address in addresses:
            store.change("INSERT OR REPLACE INTO erased VALUES (?, ?, ?)", _mark(address), last_turn, now())


def drew_on_erased(store: Store, turn: int, answer: Answer, facts: Iterable[int]) -> bool:
    addresses = {url for source in answer.sources for url in (source.url, source.url.partition("#")[0])}
    addresses |= {fact_address(fact) for fact in facts}
    addresses.add(context_address(answer.conversation))  # It was written with the conversation in view.
    return any(was_erased(store, turn, address) for address in addresses)


def was_erased(store: Store, turn: int, address: str) -> bool:
    """Whether this address was erased after the turn began."""
    return bool(store.value("SELECT 1 FROM erased WHERE mark = ? AND last_turn >= ?", _mark(address), turn))


def fact_address(fact: int) -> str:
    return f"fact:{fact}"


def context_address(conversation: str) -> str:
    return f"context:{conversation}"


def _mark(address: str) -> str:
    return hashlib.sha256(address.encode(errors="replace")).hexdigest()[:16]
