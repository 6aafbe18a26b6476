"""The one gate through which text goes to a search provider or a tool."""

from assistant.core.errors import AssistantError
from assistant.core.intent import Message
from assistant.text.words import terms


class PrivacyGate:
    """Knows where each word that the model was shown came from.

    | A word from | Is |
    |---|---|
    | a web page, a query already sent, or this message | public |
    | a document, a memory or a private turn, and from nowhere public | private |
    | the user's particulars in this message | private to a search |
    | what the user typed and nobody has read for particulars | unread |

    `held` tells whether a prompt of this turn held private text. `sent` are the queries that have left.
    """

    def __init__(self, message: Message) -> None:
        self.asks_for_the_web = message.mode == "search"
        self.held = False
        self.sent: list[str] = []
        self._typed = terms(message.text)
        self._public: set[str] = set()
        self._private: set[str] = set()
        self._particulars: set[str] = set()
        self._unread: set[str] = set()

    @property
    def _secret(self) -> set[str]:
        return self._private - self._public - self._typed

    def publish(self, text: str) -> None:
        self._public |= terms(text)

    def withhold(self, text: str) -> None:
        """Called by whatever shows the model the user's own text."""
        self.keep_private(text)
        self.held |= bool(text)

    def keep_private(self, text: str) -> None:
        """For what an earlier prompt held."""
        self._private |= terms(text)

    def keep_from_searches(self, particulars: str) -> None:
        self._particulars |= terms(particulars) - self._public
        self.held |= bool(particulars)

    def allow(self, query: str) -> None:
        """The user has read it, and agrees."""
        self.publish(query)
        self._particulars -= terms(query)

    def mark_unread(self, text: str) -> None:
        self._unread |= terms(text)

    def mark_read(self, text: str) -> None:
        self._unread -= terms(text)

    def is_unread(self, query: str) -> bool:
        return bool(terms(query) & (self._unread - self._public))

    def private_words(self, text: str) -> list[str]:
        """What the user typed is theirs to hand to a tool of their own."""
        return _holding(text, self._secret)

    def unsearchable_words(self, query: str) -> list[str]:
        return _holding(query, self._secret | self._particulars)

    def check(self, query: str) -> None:
        if self.unsearchable_words(query):
            raise AssistantError(
                "private", "That query holds words from the user's private text. Leave them out."
            )

    def release(self, query: str) -> str:
        """The last step before a provider."""
        self.check(query)
        self.sent.append(query)
        return query


def _holding(text: str, secret: set[str]) -> list[str]:
    return [word for word in dict.fromkeys(text.split()) if terms(word) & secret]
