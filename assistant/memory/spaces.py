"""Spaces: a name for some folders, sites and instructions, with conversations of its own."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from assistant.core.errors import AssistantError, UsageError
from assistant.core.filter import Filter
from assistant.core.remedies import Remedy
from assistant.store.database import Store
from assistant.text.plain import one_line, printable

_LONGEST_NAME, _LONGEST_INSTRUCTIONS = 60, 2000


@dataclass(frozen=True)
class Space:
    name: str
    paths: tuple[str, ...] = ()
    sites: tuple[str, ...] = ()
    instructions: str = ""

    def limit(self, asked: Filter) -> Filter:
        """A question may narrow the space's sources, and never widen them."""
        own = Filter(self.sites, self.paths)
        if not (asked.paths or asked.sites):
            return replace(own, since=asked.since)
        outside = [path for path in asked.paths if not (self.paths and own.admits_place(Path(path).as_uri()))]
        outside += [site for site in asked.sites if own and not own.admits_place(f"http://{site}/")]
        if outside:
            raise UsageError(
                f"{one_line(outside[0])} is not in the space “{self.name}”. Add it, or leave the space."
            )
        return asked

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class Spaces:
    def __init__(self, store: Store) -> None:
        self._store = store

    def items(self) -> list[Space]:
        rows = self._store.rows("SELECT name, paths, sites, instructions FROM spaces ORDER BY name")
        return [
            Space(n, tuple(json.loads(paths)), tuple(json.loads(sites)), i) for n, paths, sites, i in rows
        ]

    def find(self, name: str) -> Space | None:
        return next((s for s in self.items() if s.name.casefold() == one_line(name).casefold()), None)

    def get(self, name: str) -> Space:
        if space := self.find(name):
            return space
        raise AssistantError(
            "not_found", f"There is no space “{one_line(name, 60)}”.", Remedy("list", "space")
        )

    def save(
        self,
        name: str,
        paths: tuple[str, ...] | None,
        sites: tuple[str, ...] | None,
        instructions: str | None,
    ) -> Space:
        """What is None stays as it was."""
        if not 0 < len(name := one_line(name)) <= _LONGEST_NAME:
            raise UsageError(f"A space needs a name of at most {_LONGEST_NAME} characters.")
        if len(instructions or "") > _LONGEST_INSTRUCTIONS:
            raise UsageError(f"Instructions hold at most {_LONGEST_INSTRUCTIONS:,} characters. Shorten them.")
        with self._store.transaction():
            old = self.find(name) or Space(name)
            self._store.change(
                "INSERT INTO spaces VALUES (?1, ?2, ?3, ?4) "
                "ON CONFLICT (name) DO UPDATE SET paths = ?2, sites = ?3, instructions = ?4",
                old.name,
                old.paths if paths is None else paths,
                old.sites if sites is None else sites,
                old.instructions if instructions is None else printable(instructions).strip(),
            )
            return self.get(name)

    def removable(self, name: str) -> Space:
        """Raises if watches look in it."""
        space = self.get(name)
        questions = self._store.column(
            "SELECT question FROM watches WHERE json_extract(search, '$.space') = ?", space.name
        )
        if watches := ", ".join(f"“{question}”" for question in questions):
            raise UsageError(f"Watches look in “{space.name}”. Remove them first: {one_line(watches, 400)}.")
        return space

    def remove(self, name: str) -> Space:
        """Its documents and conversations stay, in no space."""
        space = self.removable(name)
        with self._store.erasing():
            self._store.change("DELETE FROM spaces WHERE name = ?", space.name)
        return space
