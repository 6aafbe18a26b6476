"""Hold a short conversation with the configured model and save the screen as docs/screenshot.svg.

The pages are invented and served on loopback, and the home folder is a temporary one. Nothing is downloaded:
run `assistant setup` first.
"""

import argparse
import asyncio
import re
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from assistant.config import Settings, load_settings  # noqa: E402
from assistant.core.errors import AssistantError  # noqa: E402
from assistant.tui.app import ChatApp  # noqa: E402
from tests.web.site import Site  # noqa: E402

PAGES = {
    "Marrow Bay tidal power station opens": (
        "The Marrow Bay tidal power station opened on Tuesday, after six years of building.\n"
        "The station has 24 turbines and can supply 90,000 homes. The turbines turn on both tides."
    ),
    "What the Marrow Bay tidal station cost": (
        "The Marrow Bay tidal power station cost 410 million euros to build.\n"
        "The regional council paid a third, and a bond sold to residents raised the rest."
    ),
    "Seals return to Marrow Bay": (
        "Grey seals have returned to Marrow Bay now that work on the tidal power station has ended.\n"
        "Wardens counted 140 seals on the sandbanks this month."
    ),
}
QUESTIONS = ["How many homes can the Marrow Bay tidal power station supply?", "What did it cost to build?"]
# The exported picture would otherwise fetch its font from a CDN whenever it is viewed.
REMOTE_FONT = re.compile(r',\s*url\("https://[^"]+"\) format\("\w+"\)')


async def photograph(settings: Settings) -> str:
    app = ChatApp(lambda: settings)
    async with app.run_test(size=(100, 30)) as pilot:
        for question in QUESTIONS:
            app.prompt.replace_text(question)
            before = app.chat.last if app.chat else None
            await pilot.press("enter")
            while not app.chat or app.chat.last is before or app.chat.busy:
                if len(app.screen_stack) > 1:
                    raise AssistantError("setup", "Set-up has a question. Run `assistant setup` first.")
                await asyncio.sleep(0.1)
            if app.chat.last and (error := app.chat.last.state.error):
                raise error
        await pilot.press("ctrl+t")
        await pilot.pause(0.5)
        return REMOTE_FONT.sub("", app.export_screenshot())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "docs" / "screenshot.svg")
    output = parser.parse_args().output
    with Site() as site, tempfile.TemporaryDirectory() as home:
        for days, (title, text) in enumerate(PAGES.items(), 2):
            site.article(f"/news/{days}", title, text, published=str(date.today() - timedelta(days)))
        apart = {"home": Path(home), "chroma_url": None, "offline": False, "sandbox": "off"}
        try:
            picture = asyncio.run(photograph(load_settings(**site.settings).model_copy(update=apart)))
        except AssistantError as error:
            sys.exit(error.message)
    output.write_text(picture, encoding="utf-8")
    print(f"Wrote {output}")


if __name__ == "__main__":
    main()
