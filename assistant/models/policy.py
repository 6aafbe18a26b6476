"""Everything that depends on which model answers. No other code asks how large it is."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from assistant.core.intent import Shape
from assistant.models.profile import Profile

# Characters of evidence, and tokens of reply.
_BUDGETS: dict[Shape, tuple[int, int]] = {
    "fact": (750, 120),
    "list": (2000, 600),
    "steps": (3000, 400),
    "compare": (2600, 500),
    "explain": (2400, 400),
    "report": (2000, 400),  # for each section
}
_OBSERVATION_CHARACTERS = 1300
_SMALL_BILLIONS = 2.5
_PATIENT_SPEED = 70  # Tokens a second at which a fact's evidence is read in about five seconds.
_MOST_SCALE = 5.0
_CHARACTERS_PER_WINDOW_TOKEN = 1.2


@dataclass(frozen=True)
class Policy:
    """`spare`: the model is offered fewer tools and shown fewer dates, since each is a way to go wrong.

    `compares_facts`: it can tell a second pet from a renamed one. A 1.7B model finds that nearly every fact replaces.
    """

    evidence_characters: Mapping[Shape, int]
    reply_tokens: Mapping[Shape, int]
    observation_characters: int
    spare: bool
    compares_facts: bool

    @classmethod
    def of(cls, profile: Profile) -> Self:
        """A faster reader gets more evidence, unless it is too small to use it. One of unknown size is not small."""
        small = profile.billions is not None and profile.billions < _SMALL_BILLIONS
        scale = 1.0 if small else min(max(profile.reading_speed / _PATIENT_SPEED, 1.0), _MOST_SCALE)
        room = profile.window * _CHARACTERS_PER_WINDOW_TOKEN
        return cls(
            {shape: int(min(characters * scale, room)) for shape, (characters, _) in _BUDGETS.items()},
            {shape: int(tokens * min(scale, 2)) for shape, (_, tokens) in _BUDGETS.items()},
            observation_characters=int(min(_OBSERVATION_CHARACTERS * scale, room)),
            spare=small,
            compares_facts=not small,
        )
