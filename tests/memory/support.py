from assistant.core.errors import AssistantError
from assistant.memory.memory import Memory
from assistant.verify.verifier import Verifier
from tests.store.support import WordEmbedder


class Synonyms(WordEmbedder):
    """Knows that a physician is a doctor."""

    def __init__(self, model="words", size=512):
        super().__init__(model, size)

    def query(self, text):
        return [x - 0.002 for x in super().query(text.replace("physician", "doctor"))]


class Away(WordEmbedder):
    def query(self, text):
        raise AssistantError("ollama", "Ollama did not answer.")


def memory_of(home, embedder=None):
    relation = Verifier().relation
    return Memory(
        home.store, embedder or Synonyms(), lambda question, texts: None, relation, turns=home.store
    )
