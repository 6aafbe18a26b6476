"""The one gate through which text goes to a search provider or a tool."""

import re

from assistant.core.errors import AssistantError
from assistant.text.words import stem, terms, words

_CONTEXT_LINES, _CONTEXT_CHARACTERS = 6, 240
_REFERENCE_DIGITS = 5


class PrivacyGate:
    """Knows where each word that the model was shown came from.

    | A word from | Is |
    |---|---|
    | a web page, or a query already sent | public |
    | a document, a memory or a private turn, which the user has not typed just now | private |
    | the user's particulars: private people, street addresses, numbers | never searched unasked |
    | the user or their private text, where nobody has looked for particulars | unread |

    With `shares`, a private word may be searched for once it has been read. `held` tells whether an answer of
    this turn may repeat private text. `sent` are the queries that have left.
    """

    def __init__(self, typed: str = "", *, shares: bool = False) -> None:
        self.held = False
        self.sent: list[str] = []
        self._shares = shares
        self._typed = terms(typed)
        self._public: set[str] = set()
        self._private: set[str] = set()
        self._particulars: set[str] = set()
        self._theirs: set[str] = set()
        self._read: set[str] = set()
        self._texts: list[str] = []
        self.note_said(typed)

    @property
    def _secret(self) -> set[str]:
        return self._private - self._public - self._typed

    def publish(self, text: str) -> None:
        self._public |= terms(text)

    def withhold(self, text: str) -> None:
        """Called by whatever shows the writer the user's own text."""
        self.keep_private(text)
        self.held |= bool(text)

    def keep_private(self, text: str) -> None:
        """For private text that an earlier prompt held, or that the router alone sees."""
        self._private |= terms(text)
        self.note_said(text)

    def note_said(self, text: str) -> None:
        """For the user's text, private or not: any of it may hold particulars."""
        self._theirs |= terms(text)
        self._texts.append(text)

    def keep_from_searches(self, particulars: str) -> None:
        self._particulars |= terms(particulars) - self._public
        self.held |= bool(particulars)

    def allow(self, query: str) -> None:
        """The user has read it, and agrees."""
        self.publish(query)
        self._particulars -= terms(query)

    def mark_read(self, text: str) -> None:
        self._read |= terms(text)

    def unread_words(self, query: str) -> list[str]:
        return _holding(query, self._theirs - self._read - self._public)

    def lines_with(self, sought: list[str]) -> list[str]:
        """Where the user's texts have these words, which shows whose name or address a word is."""
        wanted = terms(" ".join(sought))
        lines: list[str] = []
        pieces = (piece for text in self._texts for piece in re.split(r"\n|(?<=\w{4}[.!?]) ", text))
        for piece in pieces:
            if not wanted or len(lines) == _CONTEXT_LINES:
                break
            if held := _holding(piece, wanted):
                start = max(0, piece.index(held[0]) - _CONTEXT_CHARACTERS // 2)
                lines.append(line := piece[start : start + _CONTEXT_CHARACTERS].strip())
                wanted -= terms(line)
        return lines

    def private_words(self, text: str) -> list[str]:
        """What the user typed is theirs to hand to a tool of their own."""
        return _holding(text, self._secret)

    def particular_words(self, query: str) -> list[str]:
        """A long number from private text is a reference of the user's, whatever a model makes of it."""
        references = [w for w in self.private_words(query) if self._private_digits(w) >= _REFERENCE_DIGITS]
        return list(dict.fromkeys([*_holding(query, self._particulars), *references]))

    def _private_digits(self, word: str) -> int:
        """Only those that private text has: "2026/27" is no reference because a file is dated 2026."""
        return sum(sum(map(str.isdigit, part)) for part in words(word) if stem(part) in self._private)

    def unsearchable_words(self, query: str) -> list[str]:
        private = [] if self._shares else self.private_words(query)
        return list(dict.fromkeys([*self.particular_words(query), *private, *self.unread_words(query)]))

    def release(self, query: str) -> str:
        """The last step before a provider. It refuses a query that has not been through the screen."""
        if self.unsearchable_words(query):
            raise AssistantError("private", "That query holds words from the user's private text.")
        self.sent.append(query)
        self.publish(query)
        return query


def _holding(text: str, secret: set[str]) -> list[str]:
    return [word for word in dict.fromkeys(text.split()) if terms(word) & secret]
