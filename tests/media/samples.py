"""Pictures and speech, made on the spot."""

import io
import subprocess
import wave

import av
from PIL import Image, ImageDraw

LETTER = ("Dear customer, your meter was read on Monday.", "It showed 4071 units. Nothing more is owed.")
MEETING = {
    0: "Welcome to the weekly meeting of the garden club.",
    14: "We will meet again on the first Monday in March.",
    42: "The new greenhouse will be built behind the school.",
}
RATE = 22050


def printed(lines=LETTER, size=(700, 300), mode="RGB", paper="white"):
    picture = Image.new(mode, size, paper)
    for at, line in enumerate(lines):
        ImageDraw.Draw(picture).text((30, 40 + 44 * at), line, "black", font_size=28)
    return picture


def saved(picture, kind, **options):
    picture.save(content := io.BytesIO(), kind, **options)
    return content.getvalue()


def spoken(file, timed, length):
    """A WAV file of so many seconds, with each sentence at its time and silence between."""
    sound = bytearray(2 * RATE * length)
    for start, sentence in timed.items():
        said = subprocess.run(["espeak-ng", "-s150", "--stdout", sentence], capture_output=True, check=True)
        sound[2 * RATE * start : 2 * RATE * start + len(said.stdout) - 44] = said.stdout[44:]
    with wave.open(str(file), "wb") as out:
        out.setparams((1, 2, RATE, 0, "NONE", ""))
        out.writeframes(sound)
    return file


def encoded(wav, kind, codec, seconds=4):
    """The start of a WAV file in another format."""
    content = io.BytesIO()
    with av.open(str(wav)) as source, av.open(content, "w", kind) as target:
        stream = target.add_stream(codec, rate=48_000)
        for frame in source.decode():
            if frame.time < seconds:
                target.mux(stream.encode(frame))
        target.mux(stream.encode(None))
    return content.getvalue()
