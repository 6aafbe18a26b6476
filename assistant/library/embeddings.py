"""Text to vectors, through Ollama."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from assistant.config import Settings
from assistant.core.errors import AssistantError
from assistant.core.remedies import Remedy
from assistant.models.ollama import ollama_url
from assistant.text.plain import one_line

if TYPE_CHECKING:
    from langchain_ollama import OllamaEmbeddings
    from ollama import Client

BATCH = 16
_MAX_CHARACTERS = 1000

_INSTRUCTION = "Represent this sentence for searching relevant passages: "
# What a family of models expects before a query and before a document. Ollama adds neither.
_PREFIXES = {
    "nomic-embed": ("search_query: ", "search_document: "),
    "embeddinggemma": ("task: search result | query: ", "title: none | text: "),
    "e5-": ("query: ", "passage: "),
    "arctic-embed2": ("query: ", ""),
    "arctic-embed": (_INSTRUCTION, ""),
    "mxbai-embed": (_INSTRUCTION, ""),
    "bge-large": (_INSTRUCTION, ""),
    "bge-base": (_INSTRUCTION, ""),
    "bge-small": (_INSTRUCTION, ""),
    "qwen3-embedding": ("Instruct: Given a question, retrieve passages that answer it\nQuery: ", ""),
}


def _connection() -> dict[str, Any]:
    import httpx

    return {"trust_env": False, "timeout": httpx.Timeout(300, connect=3)}


class Embedder:
    def __init__(self, settings: Settings) -> None:
        self.model = settings.embed_model
        self._url = ollama_url(settings)
        self._query_prefix, self._document_prefix = next(
            (prefixes for family, prefixes in _PREFIXES.items() if family in self.model.lower()), ("", "")
        )

    def query(self, text: str) -> list[float]:
        """Through Ollama's own client, so that no search waits a second for LangChain to load."""
        return self._embed([self._query_prefix + one_line(text, _MAX_CHARACTERS)], self._directly)[0]

    def documents(self, texts: Sequence[str]) -> list[list[float]]:
        prefixed = [self._document_prefix + one_line(text, _MAX_CHARACTERS) for text in texts]
        batches = (prefixed[at : at + BATCH] for at in range(0, len(prefixed), BATCH))
        return [vector for batch in batches for vector in self._embed(batch, self._langchain.embed_documents)]

    def _directly(self, texts: list[str]) -> Sequence[Sequence[float]]:
        return self._client.embed(self.model, texts).embeddings

    @cached_property
    def _client(self) -> "Client":
        from ollama import Client

        return Client(self._url, **_connection())

    @cached_property
    def _langchain(self) -> "OllamaEmbeddings":
        from langchain_ollama import OllamaEmbeddings

        return OllamaEmbeddings(model=self.model, base_url=self._url, client_kwargs=_connection())

    def _embed(
        self, texts: list[str], send: Callable[[list[str]], Sequence[Sequence[float]]]
    ) -> list[list[float]]:
        import httpx
        from ollama import ResponseError

        try:
            vectors = send(texts)
        except (ConnectionError, httpx.HTTPError):
            raise AssistantError(
                "ollama",
                "Ollama did not answer a request for embeddings. It may not be running.",
                Remedy("doctor"),
            ) from None
        except ValueError:
            raise self._failure("the reply was not understood") from None
        except ResponseError as error:
            if error.status_code == 404:
                raise AssistantError(
                    "model", f"The embedding model {self.model} is not installed.", Remedy("setup")
                ) from None
            # Ollama's own truncation sometimes fails, and one long text then fails its whole batch.
            if "length" in str(error.error) and len(texts) > 1:
                return [vector for text in texts for vector in self._embed([text], send)]
            if "length" in str(error.error) and len(texts[0]) > 32:
                return self._embed([texts[0][: len(texts[0]) // 2]], send)
            raise self._failure(one_line(str(error.error), 120)) from None
        if len(vectors) != len(texts) or not all(vectors):
            raise self._failure("vectors were missing from the reply")
        return [list(vector) for vector in vectors]

    def _failure(self, reason: str) -> AssistantError:
        return AssistantError("model", f"{self.model} could not embed text: {reason}.", Remedy("doctor"))
