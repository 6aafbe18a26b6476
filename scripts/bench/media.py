"""Measures OCR on made-up pictures, and transcription on ten minutes of made-up speech. Speech needs espeak-ng.

uv run scripts/bench/media.py pictures [--seed N] [-n 20]
uv run scripts/bench/media.py speech [--seed N] [--minutes 10]
"""

import argparse
import asyncio
import io
import random
import resource
import subprocess
import tempfile
import textwrap
import time
import wave
from difflib import SequenceMatcher
from pathlib import Path
from statistics import median

import matplotlib
import numpy
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from assistant.config import load_settings
from assistant.core.approval import Approval, ApprovalRequest
from assistant.core.events import ignore
from assistant.core.moments import seconds_in
from assistant.formats import picture  # noqa: F401 (it lets Pillow write HEIC)
from assistant.formats.read import parse
from assistant.library.chunking import chunk
from assistant.media.recordings import Recording
from assistant.text.words import words

WHO = ["The landlord", "Our teacher", "The city council", "My brother", "The night nurse", "A young driver"]
DID = ["ordered", "painted", "measured", "returned", "borrowed", "repaired", "photographed", "delivered"]
WHAT = ["the kitchen window", "a wooden ladder", "the garden fence", "an old piano", "the yellow bicycle"]
WHEN = ["on Monday morning", "before the holiday", "after the storm", "last winter", "during the meeting"]
FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
FACES = ["DejaVuSans.ttf", "DejaVuSerif.ttf", "DejaVuSansMono.ttf", "STIXGeneral.ttf"]
RATE = 22_050


def sentence(chance: random.Random) -> str:
    return " ".join(chance.choice(part) for part in (WHO, DID, WHAT, WHEN)) + "."


def typeset(chance: random.Random, fact: str, size: tuple[int, int], letters: int, dark: bool) -> Image.Image:
    sentences = [sentence(chance) for _ in range(9)]
    sentences.insert(chance.randrange(10), fact)
    page = Image.new("RGB", size, "#1e1f22" if dark else "#fbfaf6")
    font = ImageFont.truetype(FONTS / chance.choice(FACES), letters)
    text = textwrap.fill(" ".join(sentences), 60, break_on_hyphens=False)
    ImageDraw.Draw(page).text(
        (4 * letters,) * 2, text, "#ccc" if dark else "#222", font, spacing=letters // 2
    )
    return page


def spoiled(page: Image.Image, chance: random.Random, degrees: float, shadow: float) -> Image.Image:
    page = page.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="#776a5c")
    pixels = numpy.asarray(page.filter(ImageFilter.GaussianBlur(chance.uniform(0.5, 1.2))), "float32")
    pixels = pixels * numpy.linspace(1, 1 - shadow, page.width, dtype="float32")[None, :, None]
    noise = numpy.random.default_rng(chance.randrange(2**32)).normal(0, 9, (*pixels.shape[:2], 1))
    return Image.fromarray((pixels + noise).clip(0, 255).astype("uint8"))


def made(kind: str, fact: str, chance: random.Random) -> bytes:
    """Half of the photos say how they were turned, and half do not."""
    content = io.BytesIO()
    if kind == "screenshot":
        typeset(chance, fact, (1440, 900), chance.randint(12, 17), chance.random() < 0.5).save(content, "PNG")
    elif kind == "photo":
        quarters, exif = chance.randint(1, 3), Image.Exif()
        if chance.random() < 0.5:
            exif[0x0112] = {1: 6, 2: 3, 3: 8}[quarters]
        page = typeset(chance, fact, (1800, 1300), 38, False)
        photo = spoiled(page, chance, 90 * quarters + chance.uniform(-12, 12), 0.5)
        if chance.random() < 0.3:
            photo.save(content, "HEIF", exif=exif.tobytes(), enc_params={"preset": "ultrafast"})
        else:
            photo.save(content, "JPEG", exif=exif.tobytes())
    else:
        scan = spoiled(typeset(chance, fact, (1240, 1754), 23, False), chance, chance.uniform(-2, 2), 0)
        scan.convert("L").save(content, "PDF", resolution=150)
    return content.getvalue()


def pictures(chance: random.Random, count: int) -> None:
    """A fact is found if its whole sentence is in the text, letter for letter."""
    for kind in ("screenshot", "photo", "scan"):
        found, spent = 0, []
        for _ in range(count):
            code = f"{chance.choice('ABKMRTX')}{chance.choice('DEFHNP')}-{chance.randrange(1000, 9999)}"
            fact = f"Invoice {code} comes to {chance.randrange(100, 999)}.{chance.randrange(10, 99)} euros."
            data, began = made(kind, fact, chance), time.process_time()
            text = " ".join(parse(data, "file:///made").text.split())
            spent.append(time.process_time() - began)
            found += fact in text
            if fact not in text:
                print(f"  missed {fact!r} in {text!r}", flush=True)
        print(f"{kind}: {found} of {count} found; median {median(spent):.1f} CPU s", flush=True)


def dictate(file: Path, chance: random.Random, minutes: int) -> list[tuple[float, str]]:
    """Different sentences in several voices over a hiss, now and then with a long pause."""
    sound, said = bytearray(), list[tuple[float, str]]()
    while len(sound) < 2 * RATE * 60 * minutes:
        if (text := sentence(chance)) in (earlier for _, earlier in said):
            continue
        said.append((len(sound) / 2 / RATE, text))
        voice = chance.choice(["en-us", "en-gb", "en-us+f3"])
        sound += subprocess.check_output(["espeak-ng", "-v", voice, "-s155", "--stdout", text])[44:]
        sound += bytes(
            2 * int(RATE * (chance.uniform(5, 15) if chance.random() < 0.06 else chance.random() / 2))
        )
    samples = numpy.frombuffer(sound, "int16") // 2
    with wave.open(str(file), "wb") as out:
        out.setparams((1, 2, RATE, 0, "NONE", ""))
        out.writeframes(samples + numpy.random.default_rng(0).integers(-150, 150, len(samples), "int16"))
    return said


async def speech(chance: random.Random, minutes: int) -> None:
    """A sentence's cited time is that of the passage with most of its words."""

    async def grant(request: ApprovalRequest) -> Approval:
        return Approval(granted=True)

    with tempfile.TemporaryDirectory() as folder:
        said = dictate(file := Path(folder, "speech.wav"), chance, minutes)
        began = time.process_time(), time.monotonic()
        passages = chunk(await Recording(file, "made", None, load_settings()).read(grant, ignore))
    print(f"{time.process_time() - began[0]:.0f} CPU s, {time.monotonic() - began[1]:.0f} s on the clock")
    spoken = [(word, at) for at, (_, text) in enumerate(said) for word in words(text)]
    heard = [(word, seconds_in(p.heading) or 0) for p in passages for word in words(p.text)]
    matcher = SequenceMatcher(None, [word for word, _ in spoken], [word for word, _ in heard], autojunk=False)
    times: dict[int, list[int]] = {}
    for start, place, size in matcher.get_matching_blocks():
        for step in range(size):
            times.setdefault(spoken[start + step][1], []).append(heard[place + step][1])
    errors = [abs(max(cited, key=cited.count) - said[at][0]) for at, cited in times.items()]
    print(
        f"{sum(map(len, times.values())) / len(spoken):.3f} of {len(spoken)} words right; {len(heard)} written"
    )
    print(f"{sum(error <= 5 for error in errors)} of {len(said)} sentences cited within 5 s", end="; ")
    print(f"median {median(errors):.1f} s, worst {max(errors):.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["pictures", "speech"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("-n", type=int, default=20)
    parser.add_argument("--minutes", type=int, default=10)
    arguments = parser.parse_args()
    if arguments.what == "pictures":
        pictures(random.Random(arguments.seed), arguments.n)
    else:
        asyncio.run(speech(random.Random(arguments.seed), arguments.minutes))
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
