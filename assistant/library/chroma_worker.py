"""The process in which Chroma runs. It answers the pickled calls that come on its standard input.

Chroma has one of its own because a damaged graph crashes the process that loads it, a new graph file is a dump
of uninitialised memory, and importing it reads `.env` from the working directory. This process sees no text.
"""

import os
import pickle
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import chromadb
import numpy as np
from chromadb.config import Settings

# With the graph saved at every write, Chroma's log keeps no vector back.
_GRAPH: Any = {"hnsw": {"space": "ip", "ef_construction": 64, "sync_threshold": 1}}


class Worker:
    def __init__(self, folder: str, server: str, name: str) -> None:
        self._folder, self._server, self._name = folder, server, name
        self._client: Any = None
        self._collection: Any = None

    def open(self) -> int:
        self._connect()
        self._collection = self._client.get_collection(self._name, embedding_function=None)
        return int(self._collection.count())

    def create(self, dimensions: int) -> None:
        self.drop_collections()
        self._collection = self._client.create_collection(
            self._name, configuration=_GRAPH, embedding_function=None
        )
        # The first write dumps memory into the file, so it must come before any real vector has been here.
        self._collection.add(["0"], np.zeros((1, dimensions), np.float32))

    def drop_collections(self) -> None:
        self._connect()
        for collection in self._own_collections():
            self._client.delete_collection(collection.name)

    def add(self, ids: list[int], vectors: Any) -> int:
        self._collection.upsert(list(map(str, ids)), vectors, documents=[""] * len(ids))
        return int(self._collection.count())

    def erase(self, ids: list[int], dimensions: int) -> int:
        """Deleting only marks a vector, so it is overwritten first. The log's free pages still hold it then."""
        self._collection.update(list(map(str, ids)), np.zeros((len(ids), dimensions), np.float32))
        self._collection.delete(list(map(str, ids)))
        if not self._server:
            with closing(sqlite3.connect(Path(self._folder, "chroma.sqlite3"))) as db:
                db.execute("VACUUM")
        return int(self._collection.count())

    def nearest(self, vector: Any, limit: int) -> list[int]:
        """LangChain's store finds only entries that have a text, if an empty one."""
        from langchain_chroma import Chroma

        store: Any = Chroma(self._name, client=self._client, create_collection_if_not_exists=False)
        return [int(entry.id) for entry in store.similarity_search_by_vector(list(map(float, vector)), limit)]

    def read_shard(self, folder: str, start: int, limit: int) -> dict[int, Any]:
        """Some of the vectors that an earlier version kept."""
        if not start:
            self._connect(folder)
        found: dict[int, Any] = {}
        for collection in self._own_collections():
            rows = collection.get(offset=start, limit=limit, include=["embeddings"])
            found.update(zip(map(int, rows["ids"]), rows["embeddings"], strict=True))
        return found

    def _own_collections(self) -> list[Any]:
        return [found for found in self._client.list_collections() if found.name.startswith(self._name)]

    def _connect(self, folder: str = "") -> None:
        """A client does not see what another process has written since it was made."""
        if self._client:
            self._client.close()
        settings = Settings(
            chroma_api_impl="chromadb.api.rust.RustBindingsAPI",
            anonymized_telemetry=False,
            chroma_otel_collection_endpoint="",
        )
        if self._server:
            parts = urlsplit(self._server)
            secure = parts.scheme == "https"
            port = parts.port or (443 if secure else 80)
            self._client = chromadb.HttpClient(self._server, port, secure, settings=settings)
        else:
            self._client = chromadb.PersistentClient(folder or self._folder, settings)


def main() -> None:
    worker, replies = Worker(*sys.argv[1:]), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def answer(method: str, *arguments: Any) -> None:
        try:
            reply: tuple[Any, str | None] = getattr(worker, method)(*arguments), None
        except BaseException as error:  # A panic in Chroma's core is no Exception.
            reply = None, str(error) or type(error).__name__
        pickle.dump(reply, replies)
        replies.flush()

    # The work is done aside, so that it ends at once if the caller is killed and its lock released.
    working = ThreadPoolExecutor(1)
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            working.submit(answer, *pickle.load(sys.stdin.buffer))
    os._exit(0)


if __name__ == "__main__":
    main()
