"""SubRip and WebVTT subtitles, as a transcript."""

import re
from collections.abc import Iterator
from html import unescape

from assistant.core.documents import Document
from assistant.formats.file import File
from assistant.formats.text import text_of
from assistant.formats.transcript import Cue, transcript

_TIME = r"((?:\d{1,3}:)?\d\d?:\d\d[.,]\d+)"
_CUE = re.compile(rf"^[ \t]*{_TIME} *--> *{_TIME}?.*((?:\n.+)*)", re.MULTILINE)
_VOICE = re.compile(r"<v(?:\.[\w.]+)? ([^<>]+)>")
_MARKUP = re.compile(r"</?[a-z\d][^<>]*>|\{\\[^{}]*\}", re.IGNORECASE)


def read(file: File) -> Document:
    source = re.sub(r"\n(?:\d+ *\n)?(?=.*\d *--> *\d)", "\n\n", text_of(file))
    return Document(file.url, "", transcript(_cues(source)))


def _cues(source: str) -> Iterator[Cue]:
    last = speaker = ""
    for start, end, lines in _CUE.findall(source):
        for line in lines.split("\n"):
            words = " ".join(unescape(_MARKUP.sub("", line)).split())
            if words and words != last:  # Rolling captions show each line twice.
                speaker = voice[1] if (voice := _VOICE.search(line)) else speaker
                yield Cue(_seconds(start), _seconds(end or start), last := words, speaker)


def _seconds(time: str) -> float:
    parts = reversed(time.replace(",", ".").split(":"))
    return sum(float(part) * 60.0**place for place, part in enumerate(parts))
