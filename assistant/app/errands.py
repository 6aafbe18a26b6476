"""`doctor --trial`: invented errands on the user's model, through the real turn, in a home that is thrown away."""

import json
import re
import time
import tomllib
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass
from functools import cached_property
from html import escape
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from yarl import URL

from assistant.app.services import Services
from assistant.app.session import Session, outcome
from assistant.config import Settings
from assistant.core.events import Emit, Progress
from assistant.library import bm25
from assistant.models.profile import load_profile
from assistant.models.server import ChatServer
from assistant.models.speeds import measured_speed
from assistant.models.trial import run_trial
from assistant.web.fetch import Fetcher
from assistant.web.reply import Reply

_SITE = "https://trial.example"
# Nothing of the user's is used but the model. The files are invented, so their words may go to the invented engine.
_SETTINGS = {
    "search": ("searxng",),
    "searxng_url": _SITE,
    "offline": False,
    "share_queries": True,
    "instructions": "",
    "chroma_url": None,
    "sandbox": "off",
}


@dataclass(frozen=True)
class Outcome:
    name: str
    right: bool
    seconds: float
    answer: str


@dataclass(frozen=True)
class TrialResult:
    """`capable`: it passed the trial of tool calls. Speeds are tokens a second, or None if no call could be timed."""

    capable: bool
    right: int
    cases: int
    reading_speed: float | None
    writing_speed: float | None
    errands: list[Outcome]


class _InventedWeb(Fetcher):
    """Answers every request from the errands' pages, so that none leaves the machine."""

    def __init__(self, settings: Settings, pages: Mapping[str, str]) -> None:
        super().__init__(settings)
        self._pages = {f"/{number}": page for number, page in enumerate(pages.items())}

    async def _get(self, url: URL, headers: Mapping[str, str], **_: Any) -> Reply:
        if url.path == "/search":
            found = [
                {"url": _SITE + path, "title": title, "content": f"{text[:40]}…"}
                for path, (title, text) in self._pages.items()
            ]
            best = bm25.places(url.query["q"], [" ".join(page) for page in self._pages.values()])
            return Reply(url, 200, {}, json.dumps({"results": [found[at] for at in best]}).encode())
        if url.path not in self._pages:
            return Reply(url, 404, {}, b"")
        title, text = map(escape, self._pages[url.path])
        paragraphs = "".join(f"<p>{line}</p>" for line in text.splitlines())
        page = (
            f"<html><title>{title}</title><body><article><h1>{title}</h1>{paragraphs}</article></body></html>"
        )
        return Reply(url, 200, {"Content-Type": "text/html; charset=utf-8"}, page.encode())


class _TrialServices(Services):
    def __init__(self, settings: Settings, pages: Mapping[str, str]) -> None:
        super().__init__(settings, incognito=True)
        self._pages = pages

    @cached_property
    def fetcher(self) -> Fetcher:
        return _InventedWeb(self.settings, self._pages)


async def run_errands(settings: Settings, emit: Emit) -> TrialResult:
    """The trial of tool calls is run anew, and its result is kept. A server that fails ends the errands."""
    world = tomllib.loads(files("assistant.app").joinpath("errands.toml").read_text("utf-8"))
    emit(Progress(f"Trying {settings.model}'s tool calls"))
    async with aclosing(ChatServer(settings)) as server:
        capable = await run_trial(server, await load_profile(settings))
    outcomes: list[Outcome] = []
    with TemporaryDirectory(prefix="assistant-trial-") as folder:
        for name, text in world["files"].items():
            Path(folder, name).write_text(text, encoding="utf-8")
        apart = settings.model_copy(update=_SETTINGS | {"home": Path(folder, "home")})
        async with aclosing(_TrialServices(apart, world["pages"])) as services:
            for errand in world["errands"]:
                emit(Progress("Running errands", len(outcomes), len(world["errands"])))
                outcomes.append(await _run(services, errand, Path(folder)))
    reading, writing = measured_speed(settings, "reading"), measured_speed(settings, "writing")
    return TrialResult(capable, sum(o.right for o in outcomes), len(outcomes), reading, writing, outcomes)


async def _run(services: Services, errand: dict[str, Any], folder: Path) -> Outcome:
    began, attached = time.monotonic(), [folder / name for name in errand.get("files", ())]
    async with aclosing(Session(services)) as session:
        for message in errand["messages"]:
            end = await outcome(session.stream(message, files=attached))
            if end.error and end.error.code == "model_server":
                raise end.error
    answer = end.error.message if end.error else end.answer.answer
    right = not end.error and all(_holds(answer, wanted) for wanted in errand["holds"])
    return Outcome(errand["name"], right, round(time.monotonic() - began, 1), answer)


def _holds(answer: str, wanted: str) -> bool:
    """A figure counts with or without its separators, but not as a part of another, nor as a citation."""
    plain = re.sub(r"(?<=\d)[,\s](?=\d{3}\b)|\[\d+]", "", answer)
    return bool(re.search(rf"(?i)(?<![\w.])(?:{wanted})(?!\w|\.0*[1-9])", plain))
