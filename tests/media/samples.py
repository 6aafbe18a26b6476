"""Pictures and speech, made on the spot."""

import io
import subprocess
import wave

from PIL import Image, ImageDraw

LETTER = ("Dear customer, your meter was read on Monday.", "It showed 4071 units. Nothing more is owed.")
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
