"""How the added folders and files differ from what the library holds. Nothing is written here."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from assistant.core.events import Notice
from assistant.library.identity import digest, identity, signature, size, size_and_date
from assistant.library.places import File, Places, is_within, mount_mark
from assistant.library.walk import Walk
from assistant.text.plain import one_line


@dataclass
class Changes:
    """`away` lists the places whose files are out of reach, which is not the same as deleted.

    `renamed` gives the new path of each added folder or file that now has another.
    """

    walk: Walk
    gone: dict[str, File] = field(default_factory=dict)
    away: set[str] = field(default_factory=set)
    renamed: dict[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.walk.different or self.gone or self.renamed)

    def notices(self) -> list[Notice]:
        return [
            Notice(f"{one_line(place)} is out of reach. What was last read from it is kept.")
            for place in sorted(self.away)
        ]


def find_changes(places: Places, home: Path, only: Sequence[str] | None, *, retry: bool) -> Changes:
    folders, files = places.of_kind("folder"), places.of_kind("file")
    excluded = {*places.of_kind("excluded"), str(home.resolve() / "outputs")}
    changes = Changes(walk := Walk(places.signatures(with_failures=not retry), excluded))

    def is_wanted(path: str) -> bool:
        return only is None or any(is_within(path, place) for place in only)

    for place in (*folders, *files):
        path = place if os.path.lexists(place) else _new_path(place, places) or place
        if not (is_wanted(place) or is_wanted(path)):
            continue
        if path != place:
            changes.renamed[place] = path
        if place in folders:
            walk.folder(path)
            continue
        try:
            walk.file(path, path, Path(path).stat())
        except FileNotFoundError:
            pass
        except OSError as error:
            walk.unreadable[path] = error
    changes.away.update(filter(places.holds, walk.unreadable))
    for path in walk.known.keys() - walk.same - walk.different.keys():
        if not (file := places.file(path)):
            continue
        if file.place in changes.renamed:
            changes.gone[path] = file
        elif is_wanted(path) or is_wanted(file.place):
            if places.holds(file.place) and _is_away(path, file, folders, walk):
                changes.away.add(file.place)
            else:
                changes.gone[path] = file
    return changes


def find_moves(places: Places, changes: Changes) -> dict[str, str]:
    """Where each file has gone that was renamed: the same file, or one with the same content."""
    different = changes.walk.different
    by_identity = places.identities() if different else {}
    by_digest: dict[str, list[str]] = {}
    for path, file in sorted(changes.gone.items()):
        if file.document:
            by_digest.setdefault(file.digest, []).append(path)
    sizes = {size(file.signature) for file in changes.gone.values()}
    moves: dict[str, str] = {}
    for path in sorted(different) if by_identity else ():
        before = by_identity.get(same := identity(path))
        # With a hard link, the file is under both names.
        if before and before not in moves and identity(before) != same:
            moves[before] = path
    for path in sorted(different.keys() - changes.walk.known.keys() - set(moves.values())):
        if size(different[path].signature) in sizes:
            with suppress(OSError):
                alike = by_digest.get(digest(path, different[path].signature), ())
                if before := next((other for other in alike if other not in moves), None):
                    moves[before] = path
    # An editor's save makes a new file, but its name tells which one of a renamed folder it was.
    by_name: dict[str, list[str]] = {}
    for before in changes.gone.keys() - moves.keys():
        if changes.gone[before].document and not Path(before).parent.exists():
            by_name.setdefault(Path(before).name, []).append(before)
    for path in sorted(different.keys() - changes.walk.known.keys() - set(moves.values())):
        if len(namesakes := by_name.pop(Path(path).name, [])) == 1:
            moves[namesakes[0]] = path
    return moves


def _new_path(place: str, places: Places) -> str | None:
    """A place is followed when it, or a folder above it, is renamed where it stands."""
    with suppress(OSError, StopIteration):
        missing = next(path for path in (Path(place), *Path(place).parents) if path.parent.is_dir())
        files = places.sample(place)
        for other in sorted(missing.parent.iterdir()) if files else ():
            new = other / Path(place).relative_to(missing)
            if new.suffix != Path(place).suffix and place in files:
                continue
            if not other.is_symlink() and any(
                _is_same(new / Path(path).relative_to(place), file, alone=path == place)
                for path, file in files.items()
            ):
                return str(new)
    return None


def _is_same(path: Path, file: File, *, alone: bool) -> bool:
    """A backup has the size and date of its original, so no folder is followed on these."""
    if file.identity or not alone:
        return identity(path) == file.identity != ""
    with suppress(OSError):
        return size_and_date(signature(path.stat())) == size_and_date(file.signature)
    return False


def _is_away(path: str, file: File, folders: dict[str, str], walk: Walk) -> bool:
    if any(is_within(path, place) or file.place == place for place in walk.unreadable):
        return True
    try:
        if not any(is_within(path, folder) for folder in folders) and not Path(path).parent.is_dir():
            return True
        nearest = next(parent for parent in Path(path).parents if parent.is_dir())
        with os.scandir(nearest) as entries:
            if next(entries, None):
                return False
        # An unplugged drive leaves an empty folder, which belongs to another disk.
        if str(nearest) in folders:
            return mount_mark(str(nearest)) != folders[str(nearest)]
        return nearest.stat().st_dev % 2**63 != file.device
    except (OSError, StopIteration):
        return True
