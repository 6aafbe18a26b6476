"""Things are added, copied, cited and erased at random. Each has a word of its own, and all share a footer."""

import random
import shutil
import threading

import pytest

from assistant.core.answers import Answer, Claim, Source
from assistant.core.citing import conversation_url
from assistant.core.disk import derived_folder
from assistant.core.intent import Attached
from assistant.library.syncing import sync_until
from assistant.memory.contents import digest_of
from tests.memory.support import memory_of
from tests.store.support import Home, erase

FOOTER = "Payment is due within thirty days of the date of this letter."


class User:
    """`things` gives the kind and name of what each word belongs to. `turns` gives the words that each turn copied."""

    def __init__(self, home, folder, seed):
        self.home, self.folder, self.random = home, folder, random.Random(seed)
        self.things, self.turns, self.outputs, self.erased = {}, {}, {}, []
        home.library.places.add(str(folder), "folder")

    def word(self):
        return "".join(self.random.choices("bcdfghjklmnpqrtvwxz", k=12))

    def some(self, kind):
        words = [word for word, thing in self.things.items() if thing[0] == kind]
        return self.random.choice(words) if words else None

    def output(self, word, *parts):
        file = self.home.path.joinpath(*parts)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(b"\0" + word.encode())
        self.outputs[file] = word
        return file

    def say(self, word, answer, files=(), conversation=None):
        conversation = conversation or self.home.conversations.create("A question")
        turn = self.home.conversations.begin_turn(conversation, "Well?", Attached(tuple(files)))
        self.home.conversations.finish_turn(turn, answer, private=True)
        self.turns[conversation, turn] = word

    def sync(self):
        sync_until(self.home.library, threading.Event())

    def add_file(self):
        word, file = self.word(), self.folder / f"{self.word()}.txt"
        file.write_text(f"The parcel for the customer is marked {word}.\n\n{FOOTER}")
        self.things[word] = "removal", file
        self.sync()
        self.output(word, derived_folder(self.home.path, digest_of(file)), "transcript.json")

    def add_fact(self):
        word = self.word()
        self.things[word] = "facts", self.home.facts.add(f"My locker code is {word}", source="test").fact.id
        self.say(word, Answer("Fine.", notices=[f"From memory: “My locker code is {word}”"]))

    def add_conversation(self):
        word, conversation = self.word(), self.home.conversations.create("A secret")
        turn = self.home.say(conversation, f"The gardener hid the spare key under {word}.")
        self.things[word] = "conversation", conversation
        self.output(word, "outputs", conversation, "notes.bin")
        self.say(word, citing(Source(1, conversation_url(conversation, turn), "A secret", word)))

    def cite_file(self, word, file):
        [passage] = self.home.library.passages([self.home.library.lookup(file.as_uri()).id])
        self.say(word, citing(Source.of(1, passage)))

    def upload_file(self, word, file):
        conversation = self.home.conversations.create("An upload")
        copy = self.home.path / "outputs" / conversation / "attached" / "1" / "copy.txt"
        copy.parent.mkdir(parents=True)
        self.outputs[shutil.copy(file, copy)] = word
        self.say(word, citing(Source(1, copy.as_uri(), "copy", file.read_text())), [copy], conversation)

    def chart_file(self, word, file):
        conversation = self.home.conversations.create("A chart")
        chart = self.output(word, "outputs", conversation, "chart.png")
        result = Source(1, "file:///other.csv", "other", word, origin="computed")
        sheet = Source(2, file.as_uri(), "sheet", "The query read this.", origin="computed")
        self.say(word, Answer("Drawn.", sources=[result, sheet], files=[str(chart)]), (), conversation)

    def rename_file(self, word, file):
        self.things[word] = "removal", file.rename(self.folder / f"{self.word()}.txt")
        self.sync()

    def erase(self, word):
        """A file may be gone from the disk by then."""
        kind, name = self.things.pop(word)
        if kind == "removal" and self.random.random() < 0.3:
            name.unlink()
            self.sync()
        before = self.holdings(word, name)
        erase(self.home.eraser, kind, name if kind == "conversation" else [str(name)])
        self.erased.append(word)
        assert (
            self.home.files_holding(word[3:]) == []
        )  # The word index shares a word's start with its neighbour.
        assert self.holdings(word, name) == before

    def holdings(self, word, name):
        """All that does not belong to this word."""
        home = self.home
        turns = [
            (item.title, turn.message, self.turns.get((item.id, turn.id)) != word and turn)
            for item in home.conversations.items()
            for turn in home.conversations.turns(item.id)
            if item.id != name
        ]
        documents = [home.library.document(item.id) for item in home.library.items()]
        files = [file for file, owner in self.outputs.items() if owner in self.things and owner != word]
        others = [item for item in (*documents, *home.facts.items()) if word not in item.text]
        return turns, others, [file.read_bytes() for file in files], sorted(self.folder.iterdir())


def citing(source):
    claim = Claim("It is so.", [1], True, source.text, verdict="supported")
    return Answer("It is so [1].", sources=[source], claims=[claim])


@pytest.mark.parametrize("seed", range(4))
def test_what_is_erased_is_in_no_byte_and_all_else_is_unchanged(tmp_path, seed):
    (folder := tmp_path / "letters").mkdir()
    with Home() as home:
        user = User(home, folder, seed)
        for step in range(60):
            user.random.choice([user.add_file, user.add_file, user.add_fact, user.add_conversation])()
            for _ in range(2):
                if word := user.some("removal"):
                    uses = [user.cite_file, user.upload_file, user.chart_file, user.rename_file]
                    user.random.choice(uses)(word, user.things[word][1])
            if step % 6 == 5:
                memory_of(home).messages.index.add_words()
                word = user.some(["removal", "facts", "removal", "conversation"][step // 6 % 4])
                if word:
                    assert home.files_holding(word)
                    user.erase(word)
        assert len(user.erased) >= 8
