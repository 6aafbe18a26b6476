"""Finds words in another rendering of the same text, where spaces, hyphens and markup may differ."""

import unicodedata
from bisect import bisect_left


class Letters:
    """A text's letters and digits, and where each stands in it."""

    def __init__(self, text: str) -> None:
        kept = [
            (at, letter)
            for at, character in enumerate(text)
            for letter in unicodedata.normalize("NFKD", character).casefold()
            if letter.isalnum()
        ]
        self.letters = "".join(letter for _, letter in kept)
        self._places = [at for at, _ in kept]

    def find(self, words: str, after: int = 0) -> tuple[int, int] | None:
        """Where the words start and end in the text."""
        wanted = Letters(words).letters
        at = self.letters.find(wanted, bisect_left(self._places, after)) if wanted else -1
        return None if at < 0 else (self._places[at], self._places[at + len(wanted) - 1] + 1)
