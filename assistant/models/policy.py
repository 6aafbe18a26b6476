"""Everything that depends on which model answers. No other code asks how large it is."""

from dataclasses import dataclass
from typing import Self

from assistant.models.profile import Profile

_SMALL_BILLIONS = 2.5
# Tokens a second at which a fact's evidence is read in four seconds. A faster reader gets more in that time.
_PATIENT_SPEED = 70
_LARGE_SCALE, _MOST_SCALE = 1.5, 5.0
_EVIDENCE_SECONDS = 6
# Characters for each second of the budget: however slow the model, the same for a capable one, and however fast.
_LEAST_RATE, _LEAST_CAPABLE_RATE, _MOST_RATE = 275, 1500, 2500
_READS_FOR_ONE_WRITTEN = 4  # As on a CPU, until a reply has been timed.
# What the opening, the request and the reply need of the window, and how much evidence the rest holds.
_OTHER_TOKENS, _CHARACTERS_A_TOKEN = 1850, 3


@dataclass(frozen=True)
class Policy:
    """`scale` multiplies a shape's evidence, up to `room`. A `capable` model has passed the trial of tool calls.

    One that `sees` takes pictures. A `small` one is offered fewer tools, and cannot tell a second pet from a renamed one.
    """

    scale: float
    room: int
    capable: bool
    small: bool
    reading_speed: float
    writing_speed: float
    sees: bool = False

    @classmethod
    def of(cls, profile: Profile) -> Self:
        """One of unknown size is not small."""
        small = profile.billions is not None and profile.billions < _SMALL_BILLIONS
        least = _LARGE_SCALE if profile.capable else 1.0
        scale = 1.0 if small else min(max(profile.reading_speed / _PATIENT_SPEED, least), _MOST_SCALE)
        room = max(profile.window - _OTHER_TOKENS, profile.window // 7) * _CHARACTERS_A_TOKEN
        writing = profile.writing_speed or profile.reading_speed / _READS_FOR_ONE_WRITTEN
        return cls(scale, room, bool(profile.capable), small, profile.reading_speed, writing, profile.sees)

    @property
    def facts(self) -> int:
        """How many of the user's facts a prompt holds."""
        return 48 if self.capable else 12

    @property
    def at_once(self) -> int:
        """Requests that a long job keeps open. A slow server has no cores to spare, and would only queue them."""
        return 4 if self.reading_speed >= _PATIENT_SPEED * _LARGE_SCALE else 1

    def evidence(self, seconds: float = _EVIDENCE_SECONDS) -> int:
        """Characters of evidence for so many seconds of reading, within the window.

        A capable model makes use of more, so it gets thousands of tokens even where it reads them slowly.
        """
        least = _LEAST_RATE
        if self.capable:
            least, seconds = _LEAST_CAPABLE_RATE, max(seconds, _EVIDENCE_SECONDS)
        rate = min(max(self.read_in(1), least), _MOST_RATE)
        return min(int(seconds * rate), self.room)

    def characters(self, usual: int) -> int:
        return min(int(usual * self.scale), self.room)

    def call_seconds(self, characters: int, tokens: float) -> float:
        """To read so many characters and write so many tokens."""
        return characters / _CHARACTERS_A_TOKEN / self.reading_speed + tokens / self.writing_speed

    def read_in(self, seconds: float) -> int:
        """Characters."""
        return int(seconds * self.reading_speed * _CHARACTERS_A_TOKEN)
