"""The one gate through which text goes to a search provider or a custom tool."""

from dataclasses import replace

from assistant.core.errors import AssistantError
from assistant.core.intent import Intent, Message
from assistant.memory.history import History
from assistant.text.words import terms


class PrivacyGate:
    """A word is private when the conversation has it only from documents, files or memories.

    What the user types in this message is theirs to send, and what a web page said is no secret.
    """

    def __init__(self, message: Message, history: History | None = None) -> None:
        self._message = message
        self.asks_for_the_web = message.mode == "search"
        self._public = terms(message.text)
        self._private: set[str] = set()
        self._follows_document = False
        for exchange in history.exchanges if history else ():
            said = f"{exchange.message} {exchange.question} {exchange.answer}"
            pages = [f"{s.title} {s.text}" for s in exchange.sources if s.origin != "document"]
            self._follows_document = exchange.private and len(pages) < len(exchange.sources)
            if exchange.private:
                self.withhold(said)
                self.publish(" ".join([exchange.question, *pages]) if pages else "")
            else:
                self.publish(said)

    def withhold(self, text: str) -> None:
        self._private |= terms(text)

    def publish(self, text: str) -> None:
        self._public |= terms(text)

    def private_words(self, text: str) -> list[str]:
        secret = self._private - self._public
        return [word for word in dict.fromkeys(text.split()) if terms(word) & secret]

    def screen(self, intent: Intent) -> Intent:
        """A follow-up about a document stays in the library. Any other query goes without its private words."""
        if intent.is_local or not self.private_words(" ".join(intent.queries)):
            return intent
        if self._follows_document and not self.asks_for_the_web:
            return replace(intent, scope=replace(intent.scope, place="library"))
        queries = (
            " ".join(w for w in query.split() if not self.private_words(w)) for query in intent.queries
        )
        return replace(intent, queries=tuple(dict.fromkeys(filter(terms, queries))) or (self._message.text,))

    def release(self, query: str) -> str:
        """The last step before a provider."""
        if self.private_words(query):
            raise AssistantError(
                "private", "That query holds words from the user's private text. Leave them out."
            )
        return query
