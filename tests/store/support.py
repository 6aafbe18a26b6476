"""A home with every storage part, a stand-in for the embedding model, and other processes."""

import hashlib
import subprocess
import sys
import textwrap
from pathlib import Path

from assistant.app.erasing import Eraser
from assistant.config import load_settings
from assistant.core.answers import Answer
from assistant.core.documents import Document
from assistant.library.library import Library
from assistant.library.vectors import VectorIndex
from assistant.memory.conversations import Conversations
from assistant.memory.facts import Facts
from assistant.store.database import Store
from assistant.text.words import words


class WordEmbedder:
    """Texts that share words get similar vectors. Each model name gives a different space."""

    def __init__(self, model="words", size=64):
        self.model, self.size, self.embedded = model, size, 0

    def query(self, text):
        vector = [0.001] * self.size
        for word in words(text):
            for byte in hashlib.sha256(f"{self.model} {word}".encode()).digest()[:3]:
                vector[byte % self.size] += 1
        return vector

    def documents(self, texts):
        self.embedded += len(texts)
        return [self.query(text) for text in texts]


class Home:
    def __init__(self, embedder=None, *, incognito=False, **flags):
        self.settings = load_settings(**flags)
        self.path = self.settings.home
        self.store = Store(None if incognito else self.path)
        self.library = Library(self.store, self.settings)
        self.embedder = embedder or WordEmbedder()
        self.vectors = VectorIndex(self.store, self.settings, self.embedder)
        self.conversations = Conversations(self.store)
        self.facts = Facts(self.store)
        self.eraser = Eraser(self.store, self.library, self.vectors)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.vectors.close()
        self.store.close()

    def keep(self, name, text, origin="document"):
        return self.library.keep(Document(f"https://example.test/{name}", name, text), origin)

    def say(self, conversation, message, answer="Fine.", private=False):
        turn = self.conversations.begin_turn(conversation, message)
        answer = Answer(answer) if isinstance(answer, str) else answer
        self.conversations.finish_turn(turn, answer, private=private)
        return turn

    def files_holding(self, needle):
        """Searched by another process: closing a database file here would drop SQLite's locks on it."""
        code = """import pathlib, sys
for f in pathlib.Path(sys.argv[1]).rglob('*'):
    if f.is_file() and bytes.fromhex(sys.argv[2]).lower() in f.read_bytes().lower(): print(f.name)"""
        needle = needle.encode() if isinstance(needle, str) else needle
        return subprocess.check_output(
            [sys.executable, "-S", "-c", code, self.path, needle.hex()], text=True
        ).split()


def erase(eraser, kind, what, *, ticking=False):
    """Plans the erasure of "facts", a "conversation" or a "removal", carries it out, and returns its mentions."""
    erasure = getattr(eraser, f"plan_{kind}")(what)
    eraser.carry_out(erasure, [mention.key for mention in erasure.mentions if ticking])
    return erasure.mentions


def start(code, *arguments, imports="from tests.store.support import *", cwd=None):
    """Run Python in another process, on the same home."""
    root = str(Path(__file__).parents[2])
    script = f"import os, sys\nsys.path.insert(0, {root!r})\n{imports}\n{textwrap.dedent(code)}"
    command = [sys.executable, "-u", "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=cwd)


def run(code, *arguments, **options):
    process = start(code, *arguments, **options)
    output = process.communicate()[0]
    assert process.returncode == 0
    return output.strip()
