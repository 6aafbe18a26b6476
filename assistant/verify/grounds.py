"""What a text is checked against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from assistant.core.answers import Source


@dataclass(frozen=True)
class Grounds:
    # The passages that the writer saw.
    sources: Sequence[Source]
    # It stands alone. Empty where the text answers no question, as a summary does not.
    question: str = ""
    # The user's own words and remembered facts. Values in them are not claims.
    typed: str = ""
    # The whole text of a source, by its address, where that is known.
    whole: Mapping[str, str] = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash((tuple(self.sources), self.question, self.typed))

    @cached_property
    def texts(self) -> list[str]:
        """All that each source says, with its title and date."""
        passages = [f"{s.title}\n{s.heading}\n{s.published or ''}\n{s.text}" for s in self.sources]
        return [*passages, *(self.whole.get(url, "") for url in dict.fromkeys(s.url for s in self.sources))]

    @cached_property
    def known(self) -> str:
        return "\n".join(self.texts)
