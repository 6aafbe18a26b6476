"""Transcribing a recording. What has been heard is saved as it goes, so that a stop loses half a minute at most."""

import asyncio
import io
import json
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import BinaryIO, Self

from assistant.config import Settings
from assistant.core.approval import Approver
from assistant.core.disk import derived_folder, make_private_folder, write_whole
from assistant.core.documents import Document
from assistant.core.errors import AssistantError
from assistant.core.events import Emit, Progress
from assistant.core.moments import clock
from assistant.formats.transcript import Cue, transcript
from assistant.media.speech_model import missing, offer, speech_model
from assistant.models.encoders import load_once
from assistant.text.plain import one_line

CAUTION = "Speech was transcribed by a model, and names and figures may be misheard."
_NOTES = "transcript.json"
_UNSAVED = 8


@dataclass
class Heard:
    """How far `model` has come with a recording. `missing` is the declared length of one that broke off before it."""

    model: str
    cues: list[Cue] = field(default_factory=list)
    seconds: float = 0
    language: str = ""
    is_done: bool = False
    missing: float = 0

    @classmethod
    def load(cls, file: Path, model: str) -> Self:
        """Notes that are damaged, or another model's, only mean starting again."""
        with suppress(OSError, ValueError, TypeError, LookupError):
            saved = json.loads(file.read_bytes())
            if saved["model"] == model:
                return cls(**saved | {"cues": [Cue(*cue) for cue in saved["cues"]]})
        return cls(model)


# Where nothing may be saved, these spare a conversation from hearing its recording again for each message.
_unsaved: OrderedDict[tuple[str, str], Heard] = OrderedDict()


@dataclass
class Recording:
    """`digest` stands for its content. With no `home`, nothing is saved. Errors are reasons, as those of a format."""

    file: Path
    digest: str
    home: Path | None
    settings: Settings
    name: str = ""

    def __post_init__(self) -> None:
        model = self.settings.speech_model
        self.name = one_line(self.name or self.file.name)
        self._notes = self.home and derived_folder(self.home, self.digest) / _NOTES
        if self._notes:
            self._heard = Heard.load(self._notes, model)
        else:
            self._heard = _unsaved.setdefault((self.digest, model), Heard(model))
            if len(_unsaved) > _UNSAVED:
                _unsaved.popitem(last=False)
        self._was_done = self._heard.is_done

    async def read(self, approve: Approver, emit: Emit) -> Document:
        """The model is offered if it is missing, once the file is known to be a recording."""
        if not self._was_done:
            await asyncio.to_thread(self._check)
            await offer(self.settings, approve, emit)
            steps = self.steps()
            while progress := await asyncio.to_thread(next, steps, None):
                emit(progress)
        return self.document()

    def steps(self) -> Iterator[Progress]:
        """Each step blocks for a few seconds. The caller may stop after any."""
        if not self._was_done:
            with self.file.open("rb") as stream:
                for length in listen(stream, self._heard, self.settings):
                    done = min(int(self._heard.seconds), length)
                    yield Progress(f"Transcribing {self.name}, at {clock(done)}", done, length)
                    # Only now: a step that was abandoned must not write after what it belongs to has been erased.
                    if self._notes and self._heard.seconds:
                        make_private_folder(self._notes.parent)
                        write_whole(self._notes, json.dumps(asdict(self._heard)).encode())

    def document(self) -> Document:
        heard, notices = self._heard, [CAUTION]
        if not (text := transcript(heard.cues)):
            self.discard()
            raise AssistantError("empty", "no speech was heard in it.")
        if heard.missing:
            notices.append(f"Only {clock(heard.seconds)} of its {clock(heard.missing)} could be played.")
        return Document(self.file.resolve().as_uri(), self.name, text, notices=tuple(notices))

    def discard(self) -> None:
        """For a caller that needs no saved transcript. One that was there before is a conversation's, and stays."""
        if self._notes and not self._was_done:
            self._notes.unlink(missing_ok=True)
            with suppress(OSError):
                self._notes.parent.rmdir()

    def _check(self) -> None:
        from assistant.media.sound import open_sound

        with self.file.open("rb") as stream, open_sound(stream) as sound:
            sound.between(0, 1)


def dictated(sound: bytes, settings: Settings) -> str:
    """What is said in a short recording, as one paragraph. This blocks."""
    heard = Heard(settings.speech_model)
    for _ in listen(io.BytesIO(sound), heard, settings):
        pass
    return " ".join(cue.text for cue in heard.cues)


def listen(stream: BinaryIO, heard: Heard, settings: Settings) -> Iterator[int]:
    """Goes on from where `heard` stands, and adds to it. Yields the length in seconds, at first and after each window."""
    from assistant.media.sound import open_sound

    with open_sound(stream) as sound:
        if not (model := speech_model(settings)).installed():
            raise missing(settings)
        yield int(max(sound.seconds, heard.seconds, 1))
        from assistant.media.whisper import WINDOW_SECONDS, Whisper

        whisper = load_once(Whisper, model.folder())
        while not heard.is_done:
            start = heard.seconds
            cues, seconds, heard.language = whisper.hear(
                sound.between(start, start + WINDOW_SECONDS), heard.language
            )
            said = [Cue(round(start + cue.start, 2), round(start + cue.end, 2), cue.text) for cue in cues]
            heard.cues, heard.seconds = heard.cues + said, start + seconds
            if sound.decoded < start + WINDOW_SECONDS and heard.seconds > sound.decoded - 0.1:
                heard.is_done = True
                heard.missing = sound.seconds if sound.decoded < 0.95 * sound.seconds - 2 else 0
            yield int(max(sound.seconds, sound.decoded, 1))
