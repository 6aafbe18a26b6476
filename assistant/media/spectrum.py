"""The log-mel spectrogram on which Whisper was trained."""

import functools

import numpy

from assistant.media.sound import RATE, Samples

WINDOW_SECONDS = 30
HOP = 160
_FRAME = 400


def log_mel(samples: Samples, bands: int) -> Samples:
    """Of one window, which is filled up with silence."""
    whole = numpy.pad(samples, (0, WINDOW_SECONDS * RATE - len(samples)))
    padded = numpy.pad(whole, _FRAME // 2, mode="reflect")
    frames = numpy.lib.stride_tricks.sliding_window_view(padded, _FRAME)[::HOP][:-1]
    power = numpy.abs(numpy.fft.rfft(frames * numpy.hanning(_FRAME + 1)[:-1])) ** 2
    # Not `@`, whose threads would go on spinning beside the model's.
    levels = numpy.log10(numpy.maximum(numpy.einsum("bf,tf->bt", _filters(bands), power), 1e-10))
    scaled = (numpy.maximum(levels, levels.max() - 8) + 4) / 4
    return numpy.ascontiguousarray(scaled[None], numpy.float32)


@functools.cache
def _filters(bands: int) -> Samples:
    """Triangles of equal area on Slaney's mel scale, which is linear up to 1,000 Hz (15 mel)."""
    step = numpy.log(6.4) / 27
    mels = numpy.linspace(0, 15 + numpy.log(RATE / 2 / 1000) / step, bands + 2)
    edges = numpy.where(mels < 15, mels * 1000 / 15, 1000 * numpy.exp(step * (mels - 15)))
    hertz = numpy.fft.rfftfreq(_FRAME, 1 / RATE)
    corners = zip(edges, edges[1:], edges[2:], strict=False)
    return numpy.array([numpy.interp(hertz, at, (0, 2 / (at[2] - at[0]), 0)) for at in corners])
