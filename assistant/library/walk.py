"""Finding the readable files in folders, at little more than the cost of listing them."""

import os
import zlib
from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from assistant.formats.kinds import KIND_OF_SUFFIX, RECORDINGS
from assistant.library.identity import is_unchanged, signature

_GENERATED = frozenset({"node_modules", "__pycache__"})
_IGNORED = "in .gitignore"

# Each .gitignore in force, with the length of its folder's path.
Rules = tuple[tuple[int, Any], ...]


class Seen(NamedTuple):
    """`rules` stands for the .gitignore files that let it through."""

    place: str
    signature: str
    rules: int
    device: int


@dataclass
class Walk:
    """`known` gives the signature and rules of each file as it was last read."""

    known: Mapping[str, tuple[str, int]]
    excluded: Container[str]
    same: set[str] = field(default_factory=set)
    different: dict[str, Seen] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)
    unreadable: dict[str, OSError] = field(default_factory=dict)

    def file(self, path: str, place: str, status: os.stat_result, rules: int = 0) -> None:
        if path in self.same or path in self.different:
            return
        before, now = self.known.get(path), signature(status)
        if before and before[1] == rules and is_unchanged(before[0], now):
            self.same.add(path)
        else:
            self.different[path] = Seen(place, now, rules, status.st_dev % 2**63)

    def folder(self, place: str) -> None:
        """Hidden and generated files and Word's lock files are passed over."""
        suffixes = {*KIND_OF_SUFFIX, *RECORDINGS, ".zim"}
        waiting: list[tuple[str, Rules, int]] = [(place, (), 0)]
        roots = [Path(place)]
        while waiting:
            folder, rules, mark = waiting.pop()
            try:
                with os.scandir(folder) as listing:
                    entries = {entry.name: entry for entry in listing}
                if ".gitignore" in entries and entries[".gitignore"].is_file():
                    text = Path(folder, ".gitignore").read_bytes()
                    rules, mark = (*rules, (len(folder), _spec(text))), zlib.crc32(text, mark + 1)
            except OSError as error:
                self.unreadable[folder] = error
                continue
            if "pyvenv.cfg" in entries:
                continue
            for name, entry in entries.items():
                path = entry.path
                if name.startswith((".", "~$")) or path in self.excluded:
                    continue
                if os.path.isdir(path) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112
                    if _is_ignored(path + "/", rules):
                        self.left_out[f"folders {_IGNORED}"] += 1
                    elif name in _GENERATED:
                        continue
                    elif not entry.is_symlink():
                        waiting.append((path, rules, mark))
                    elif self._leads_on(target := Path(path).resolve(), roots):
                        roots.append(target)
                        waiting.append((str(target), (), 0))
                elif (suffix := name[name.rfind(".") :].lower()) not in suffixes:
                    self.left_out[suffix if "." in name else "without an extension"] += 1
                elif rules and self.known.get(path, ("", 0))[1] != mark and _is_ignored(path, rules):
                    self.left_out[_IGNORED] += 1
                else:
                    self._entry(entry, place, mark)

    def _leads_on(self, target: Path, roots: list[Path]) -> bool:
        """A link to a folder above the added one would take in all that lies beside it."""
        if target in roots[0].parents:
            self.left_out["links to a folder above"] += 1
            return False
        return str(target) not in self.excluded and not any(map(target.is_relative_to, roots))

    def _entry(self, entry: os.DirEntry[str], place: str, mark: int) -> None:
        try:
            path = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
            if path not in self.excluded:
                # On Windows, the entry's own status has no inode.
                self.file(path, place, os.stat(path), mark)  # noqa: PTH116
        except OSError as error:
            self.unreadable[entry.path] = error


def _spec(text: bytes) -> Any:
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for line in os.fsdecode(text).removeprefix("\ufeff").splitlines():
        try:
            patterns += GitIgnoreSpec.from_lines([line], backend="simple").patterns
        except Exception:  # Git passes over a line that it cannot understand.
            continue
    return GitIgnoreSpec(patterns, backend="simple")


def _is_ignored(path: str, rules: Rules) -> bool:
    for start, spec in reversed(rules):
        if (verdict := spec.check_file(path[start:].lstrip(os.sep)).include) is not None:
            return bool(verdict)
    return False
