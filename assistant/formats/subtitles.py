"""SubRip and WebVTT subtitles as running text. Each minute is headed by its time, to find the place again."""

import re
from html import unescape

from assistant.core.documents import Document
from assistant.formats.file import File
from assistant.formats.text import text_of, visible

_CUE = re.compile(r"^[ \t]*(?:(\d{1,3}):)?(\d\d?):(\d\d)[.,]\d+ *-->.*((?:\n.+)*)", re.MULTILINE)
_VOICE = re.compile(r"<v(?:\.[\w.]+)? ([^<>]+)>")
_MARKUP = re.compile(r"</?[a-z\d][^<>]*>|\{\\[^{}]*\}", re.IGNORECASE)
_SECTION_SECONDS = 60


def read(file: File) -> Document:
    source = re.sub(r"\n(?:\d+ *\n)?(?=.*\d *--> *\d)", "\n\n", text_of(file))
    pieces: list[str] = []
    since, last, speaker = None, "", ""
    for hours, minutes, seconds, cue in _CUE.findall(source):
        start = int(hours or 0) * 3600 + int(minutes) * 60 + int(seconds)
        for line in cue.split("\n"):
            words = " ".join(unescape(_MARKUP.sub("", line)).split())
            if not words or words == last:  # Rolling captions show each line twice.
                continue
            # Automatic captions have no full stops to wait for.
            if since is None or start - since >= _SECTION_SECONDS * (1 if last[-1] in ".!?。" else 3):
                pieces.append(f"\n\n## {start // 3600}:{start // 60 % 60:02}:{start % 60:02}\n\n")
                since, speaker = start, ""
            if (voice := _VOICE.search(line)) and voice[1] != speaker:
                speaker = voice[1]
                pieces.append(f"\n{speaker}: ")
            pieces.append(f"{words} ")
            last = words
    text = re.sub(r"\n{3,}", "\n\n", "".join(pieces).replace(" \n", "\n"))
    return Document(file.url, "", visible(text).strip())
