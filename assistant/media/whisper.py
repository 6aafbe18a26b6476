"""Turns half a minute of sound into timed words."""

import functools
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import numpy
import psutil

from assistant.formats.transcript import Cue
from assistant.media.sound import RATE, Samples
from assistant.models.encoders import open_tokenizer

WINDOW_SECONDS = 30
_HOP, _FRAME = 160, 400
_TICK = 0.02  # Seconds between one timestamp token and the next.
# The thresholds of the Whisper paper: for silence, for an unsure reading, and for one that repeats itself.
_NO_SPEECH, _UNSURE, _REPETITIVE = 0.6, -1.0, 2.4
_TEMPERATURES = (0.4, 0.8)
_SURE_OF_LANGUAGE = 0.7
_DEAD_QUIET = 1e-3  # Of full scale.
_LONGEST_WORD_SECONDS, _MARGIN_SECONDS = 1.0, 0.5
_SENTENCE_END = re.compile(r"[.!?。！？]$")


class Whisper:
    def __init__(self, folder: Path) -> None:
        threads = min(psutil.cpu_count(logical=False) or 4, 8)
        self._model = ctranslate2.models.Whisper(str(folder), compute_type="int8", intra_threads=threads)
        self._tokenizer = open_tokenizer(folder)
        self._number = self._tokenizer.token_to_id
        self._first_time = self._number("<|notimestamps|>") + 1

    def hear(self, samples: Samples, language: str) -> tuple[list[Cue], float, str]:
        """The cues, the seconds that they account for, and the language. `language` is that of what came before.

        Words that the window's end cuts off are left for the next window.
        """
        seconds = len(samples) / RATE
        loud = numpy.flatnonzero(numpy.abs(samples) > _DEAD_QUIET)
        # Given silence, Whisper invents words.
        if (quiet := float(loud[0]) / RATE - 0.2 if len(loud) else seconds) >= min(1, seconds):
            return [], quiet, language
        encoded = self._model.encode(
            ctranslate2.StorageView.from_array(_log_mel(samples, self._model.n_mels))
        )
        likeliest, chance = self._model.detect_language(encoded)[0][0]
        spoken = likeliest if chance > _SURE_OF_LANGUAGE or not language else language
        prompt = [self._number(token) for token in ("<|startoftranscript|>", spoken, "<|transcribe|>")]
        tokens, seconds = self._settled(self._tokens(encoded, prompt), seconds)
        if not (words := [token for token in tokens if token < self._number("<|endoftext|>")]):
            return [], seconds, language
        return self._cues(encoded, prompt, words, seconds), seconds, spoken

    def _tokens(self, encoded: Any, prompt: list[int]) -> list[int]:
        """The likeliest reading, or if that goes round in circles, a sampled one."""
        for options in ({}, *({"sampling_topk": 0, "sampling_temperature": t} for t in _TEMPERATURES)):
            (result,) = self._model.generate(
                encoded,
                [prompt],
                beam_size=1,
                return_scores=True,
                return_no_speech_prob=True,
                max_initial_timestamp_index=round(WINDOW_SECONDS / _TICK),
                **options,
            )
            tokens: list[int] = result.sequences_ids[0]
            if result.no_speech_prob > _NO_SPEECH and result.scores[0] < _UNSURE:
                return []
            text = self._text([token for token in tokens if token < self._first_time]).encode()
            if len(text) <= _REPETITIVE * len(zlib.compress(text)):
                break
        return tokens

    def _settled(self, tokens: list[int], seconds: float) -> tuple[list[int], float]:
        """The tokens up to the last segment that surely is whole, and the time at which it ends.

        What follows is heard again: the window's end may cut a word, and Whisper often stops at a long pause.
        """
        ends = {
            at: (tokens[at] - self._first_time) * _TICK
            for at in range(1, len(tokens))
            if tokens[at - 1] < self._first_time <= tokens[at]
        }
        is_last_window = seconds < WINDOW_SECONDS - _TICK
        if is_last_window and max(ends.values(), default=seconds) > seconds - _LONGEST_WORD_SECONDS:
            return tokens, seconds
        whole = [at for at, end in ends.items() if _MARGIN_SECONDS <= end < seconds - _MARGIN_SECONDS]
        return (tokens[: whole[-1]], ends[whole[-1]]) if whole else (tokens, seconds)

    def _cues(self, encoded: Any, prompt: list[int], words: list[int], seconds: float) -> list[Cue]:
        """One for each sentence, timed by where the model attends: its timestamps run over pauses."""
        frames = max(int(seconds * RATE / _HOP), 20)
        (aligned,) = self._model.align(encoded, prompt, [words], frames)
        ends = {token: tick * _TICK for token, tick in aligned.alignments}
        cues, first = [], 0
        for at, word in enumerate(words):
            following = self._text(words[at + 1 : at + 2])
            # The point of "3.5" has no space after it.
            is_end = _SENTENCE_END.search(self._text([word])) and (
                following[:1] == " " or not following.isascii()
            )
            if is_end or at == len(words) - 1:
                start = max(
                    ends.get(first - 1, 0), ends.get(first + 1, ends.get(first, 0)) - _LONGEST_WORD_SECONDS
                )
                cues.append(Cue(start, ends.get(at - 1, start), self._text(words[first : at + 1]).strip()))
                first = at + 1
        return cues

    def _text(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens)))


def _log_mel(samples: Samples, bands: int) -> Samples:
    """The spectrogram on which Whisper was trained, of one window, which is filled up with silence."""
    whole = numpy.pad(samples, (0, WINDOW_SECONDS * RATE - len(samples)))
    padded = numpy.pad(whole, _FRAME // 2, mode="reflect")
    frames = numpy.lib.stride_tricks.sliding_window_view(padded, _FRAME)[::_HOP][:-1]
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
