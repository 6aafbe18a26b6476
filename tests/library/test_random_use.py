"""Random adds, renames, edits, deletions and removals, with questions in between.

No search gives old or removed text, whether or not it may save. What was removed is in no byte of the home.
"""

import os
import random
import re
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import pytest

from assistant.core.answers import Answer, Source
from assistant.core.events import ignore
from assistant.core.filter import EVERYWHERE
from assistant.library.identity import identity
from assistant.library.library import Library
from assistant.library.view import LibraryView, ViewVectors
from assistant.store.database import Store
from tests.store.support import Home, erase

SEEDS = int(os.environ.get("TEST_SEEDS", 6))
STEPS = 60


@dataclass
class Note:
    """`words` has one for each version. `known_as` is its path when the library last looked."""

    path: Path
    words: list[str] = field(default_factory=list)
    known_as: Path | None = None
    renamed: bool = False
    replaced: bool = False
    deleted: bool = False
    removed: bool = False
    turns: list[int] = field(default_factory=list)


class User:
    def __init__(self, seed, folder, home, guest):
        self.random, self.folder, self.home = random.Random(seed), folder, home
        self.owner, self.guest = LibraryView(home.library), guest
        self.numbers, self.notes = count(1000), []
        self.folders = [folder / "one", folder / "two"]
        for made in self.folders:
            made.mkdir(parents=True)
        home.library.places.add(str(folder), "folder")

    def pick(self, wanted=lambda note: not note.deleted):
        return self.random.choice([note for note in self.notes if wanted(note)] or [None])

    def new_path(self):
        return self.random.choice([self.folder, *self.folders]) / f"note{next(self.numbers)}.md"

    def text(self, note):
        note.words.append(f"zq{next(self.numbers)}x")
        return f"The password is {note.words[-1]} until the next one is chosen."

    def add(self):
        self.notes.append(note := Note(self.new_path()))
        note.path.write_text(self.text(note))

    def edit(self):
        if note := self.pick():
            note.path.write_text(self.text(note))

    def replace_with_same_size_and_date(self):
        if note := self.pick():
            if note.renamed:  # With a new name, new content and a new inode, it would be another file.
                self.sync()
            before, draft = note.path.stat(), self.folder.with_name("draft")
            draft.write_text(self.text(note))
            os.utime(draft, ns=(before.st_atime_ns, before.st_mtime_ns))
            draft.replace(note.path)
            note.replaced = True

    def rename(self):
        if note := self.pick():
            if note.replaced:
                self.sync()
            note.path, note.renamed = note.path.rename(self.new_path()), True

    def swap_names(self):
        one, other = (self.pick(lambda note: not note.deleted and not note.removed) for _ in range(2))
        if one is not other:
            self.sync()
            aside = one.path.rename(self.new_path())
            one.path, other.path = aside.rename(self.new_path()), other.path.rename(one.path)
            one.path = one.path.rename(other.known_as)
            self.sync()

    def rename_folder(self):
        before = self.folders.pop(self.random.randrange(2))
        self.folders.append(before.rename(self.folder / f"folder{next(self.numbers)}"))
        for note in self.notes:
            if note.path.parent == before and not note.deleted:
                note.path = self.folders[-1] / note.path.name

    def delete(self):
        if note := self.pick():
            note.path.unlink()
            note.deleted = True

    def sync(self):
        self.search(self.owner)
        self.home.vectors.catch_up(ignore, limit=50)
        for note in self.notes:
            note.renamed = note.replaced = False
            note.known_as = note.known_as if note.deleted else note.path

    def look_without_saving(self):
        self.search(self.guest)

    def search(self, view):
        view.bring_into_step(EVERYWHERE, ignore)
        current = {(n.path.as_uri(), n.words[-1]) for n in self.notes if not n.deleted and not n.removed}
        with closing(ViewVectors(self.home.store, self.home.settings, self.home.embedder, view)) as vectors:
            by_meaning = vectors.nearest("password", 50) if view is self.guest else []
        by_words = view.lexical("password", 50)
        assert {(p.url, re.search(r"zq\w+", p.text)[0]) for p in by_words} == current
        assert {(p.url, re.search(r"zq\w+", p.text)[0]) for p in by_meaning} <= current

    def ask(self):
        self.sync()
        if note := self.pick(lambda note: not note.deleted and not note.removed):
            [passage] = self.owner.lexical(note.words[-1], 1)
            answer = Answer("Your note has it [1].", sources=[Source.of(1, passage)])
            note.turns.append(self.home.say(self.home.conversations.create("Which?"), "Which?", answer))

    def remove(self):
        if note := self.pick(lambda note: not note.removed and (note.known_as or not note.deleted)):
            mentions = erase(self.home.eraser, "removal", [str(note.known_as if note.deleted else note.path)])
            note.removed, note.renamed, note.replaced = True, False, False
            assert sorted(mention.id for mention in mentions) == note.turns
            assert [file for word in note.words for file in self.home.files_holding(word)] == []
            for other in self.notes:  # A removal follows renames too.
                if other.known_as and not other.deleted:
                    other.known_as = self.current_name(other)

    def current_name(self, note):
        return note.path if self.home.library.lookup(note.path.as_uri()) else note.known_as


@pytest.mark.parametrize("seed", range(SEEDS))
def test_nothing_old_is_found_and_nothing_removed_stays(seed, tmp_path):
    if not identity(tmp_path):
        pytest.skip("this file system cannot tell a renamed file from a new one")
    with Home() as home, closing(Store(home.path, read_only=True)) as read_only:
        user = User(seed, tmp_path / "notes", home, LibraryView(Library(read_only, home.settings)))
        actions = [
            *(user.add, user.add, user.add, user.edit, user.replace_with_same_size_and_date, user.delete),
            *(user.rename, user.rename, user.swap_names, user.rename_folder),
            *(user.ask, user.ask, user.look_without_saving, user.look_without_saving, user.remove),
        ]
        for action in [*user.random.choices(actions, k=STEPS), user.look_without_saving, user.sync]:
            print(action.__name__)
            action()
        assert [word for n in user.notes if n.removed for word in n.words if home.files_holding(word)] == []
