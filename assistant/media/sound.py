"""The sound of an audio or video file, as Whisper takes it. It is decoded piece by piece, however long it is."""

import io
import wave
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy
from numpy.typing import NDArray

from assistant.core.errors import AssistantError
from assistant.formats import limits

Samples = NDArray[numpy.float32]

RATE = 16_000
_CLIP_SECONDS = 180
# FFmpeg also knows playlists, with which a file could have it open other files and addresses.
_OPTIONS = {
    "format_whitelist": "mp3,mov,wav,w64,flac,ogg,aac,asf,aiff,amr,caf,matroska,avi,mpeg,mpegts,flv",
    "protocol_whitelist": "none",
}


class Sound:
    """`seconds` is the length that the file declares, or 0. `decoded` is how much of it has been read."""

    def __init__(self, container: Any) -> None:
        if not container.streams.audio:
            raise AssistantError("empty", "it has no sound.")
        self.seconds: float = max(container.duration or 0, 0) / av.time_base
        self.decoded = 0.0
        self._container = container
        self._pieces = self._decode()
        self._held: Samples = numpy.zeros(0, numpy.float32)
        _check_length(self.seconds)

    def between(self, start: float, end: float) -> Samples:
        """Shorter at the end of the recording. `start` may never go back."""
        pieces = [self._held]
        while self.decoded < end and (piece := next(self._pieces, None)) is not None:
            self.decoded += len(piece) / RATE
            _check_length(self.decoded)
            pieces = [*pieces, piece] if self.decoded > start else []
        if not self.decoded:
            raise _damaged()
        joined = numpy.concatenate(pieces or [self._held[:0]])
        self._held = joined[max(len(joined) - round((self.decoded - start) * RATE), 0) :]
        return self._held[: round((end - start) * RATE)]

    def _decode(self) -> Iterator[Samples]:
        """A damaged packet is passed over, and a damaged end is the end."""
        layout, resampler = None, None
        with suppress(av.FFmpegError):
            for packet in self._container.demux(self._container.streams.best("audio")):
                with suppress(av.FFmpegError, ValueError):
                    for frame in packet.decode():
                        # A podcast's adverts are spliced in at their own rate.
                        if layout != (layout := (frame.sample_rate, frame.layout.name, frame.format.name)):
                            resampler = av.AudioResampler("flt", "mono", RATE)
                        assert resampler
                        for piece in resampler.resample(frame):
                            yield numpy.nan_to_num(piece.to_ndarray()[0]).clip(-1, 1)


@contextmanager
def open_sound(stream: BinaryIO) -> Iterator[Sound]:
    """An error's message is a reason that follows a name and a colon."""
    try:
        container = av.open(stream, "r", container_options=_OPTIONS, metadata_errors="replace")
    except (av.FFmpegError, OSError, ValueError):
        raise _damaged() from None
    with container:
        yield Sound(container)


def as_wav(file: Path, start: float) -> bytes:
    """A few minutes from `start`, in a form that every browser plays."""
    with file.open("rb") as stream, open_sound(stream) as sound:
        samples = sound.between(start, start + _CLIP_SECONDS)
    with wave.open(content := io.BytesIO(), "wb") as clip:
        clip.setparams((1, 2, RATE, 0, "NONE", ""))
        clip.writeframes((samples * 32767).astype("<i2").tobytes())
    return content.getvalue()


def _check_length(seconds: float) -> None:
    if seconds > limits.RECORDING_HOURS * 3600:
        raise limits.too_large(f"{limits.RECORDING_HOURS} hours of sound")


def _damaged() -> AssistantError:
    return AssistantError("damaged", "it is a damaged recording, or none at all. Copy or export it again.")
