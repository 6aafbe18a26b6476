#!/usr/bin/env python3
"""Our own cost: each feature through each interface that has it, on a small input and on one ten times as large.

The model is scripted and answers at once, and the web is on loopback. Run `assistant setup` first, for the encoders.
A cell is CPU seconds, then seconds of waiting. The exit status is 1 if a job fails, or a cost grows faster than its input.
"""

import argparse
import math
import os
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

import doors
from doors import Job

from assistant.config import cache_folder
from assistant.models.encoders import ENTAILMENT, RERANKER
from tests.fakes import FakeModel, schema_of
from tests.formats.samples import docx, paragraph, pdf
from tests.tables import invoices
from tests.web.site import Site

DOORS = {
    "command": doors.CommandLine,
    "chat": doors.Chat,
    "page": doors.Page,
    "serve": doors.Serve,
    "mcp": doors.Mcp,
    "python": doors.Python,
}
MOST_GROWTH = 13  # Ten, and room for noise.
NOISE_SECONDS = 0.05
NOUNS = "bridge council harbour engineer railway market orchard library ferry museum quarry school tunnel mill".split()  # noqa: SIM905
VERBS = "repaired described financed surveyed closed praised extended inspected moved painted".split()  # noqa: SIM905


class Stage:
    """Makes each job with text that no cache has seen, and scripts the model for it. `scale` is 1 or 10."""

    def __init__(self, scale: int, model: FakeModel, site: Site, folder: Path) -> None:
        self.scale, self.model, self.site, self.folder = scale, model, site, folder
        self._random = random.Random(scale)

    def small_talk(self) -> Job:
        self._script(None, lambda request: "Noted.")
        return Job("ask", " ".join(self._prose(self.scale)), "Noted")

    def web_question(self) -> Job:
        name = self._subject()
        for _ in range(8):
            self._page(name)
        return Job("ask", f"When did the {name} Viaduct open?", "1874")

    def report(self) -> Job:
        names = [self._subject() for _ in range(3)]
        for name in names:
            self._page(name)
        sections = [{"heading": name, "question": f"when the {name} Viaduct opened"} for name in names]
        outline, write = (
            {"title": "Viaducts", "words": 0, "compares": [], "sections": sections},
            self.model.respond,
        )
        self._script("web", lambda request: outline if schema_of(request) else write(request))
        return Job("ask", f"A report on the {names[0]} Viaduct", "1874", way="report")

    def read_a_page(self) -> Job:
        return Job("read", "", "Viaduct", self._page(self._subject()))

    def check(self) -> Job:
        names = [self._name() for _ in range(self.scale)]
        return Job("check", " ".join(map(_claim, names)), "supported", self._page(*names))

    def audit(self) -> Job:
        names = [self._name() for _ in range(2 * self.scale)]
        draft = "\n\n".join(f"{_claim(name)} <{self._page(name, paragraphs=20)}>" for name in names)
        return Job("audit", "", "supported", self._file("md", draft.encode()))

    def pdf_question(self) -> Job:
        return self._about_a_file("pdf", lambda lines: pdf(*lines), 30)

    def docx_question(self) -> Job:
        return self._about_a_file("docx", lambda lines: docx("".join(map(paragraph, lines))), 300)

    def sheet_question(self) -> Job:
        """The same sheet each time, so all but the first run are second questions."""
        rows, sheet = 20_000 * self.scale, self.folder / "sales.csv"
        if not sheet.exists():
            lines = (f"2025-03-{n % 28 + 1:02},{NOUNS[n % 9]},{n % 997}.25\n" for n in range(rows))
            sheet.write_text("day,shop,cost\n" + "".join(lines))
        total = f"{sum(n % 997 + 0.25 for n in range(rows)):,.0f}"

        def respond(request: dict) -> object:
            if schema_of(request):
                return {"sql": "SELECT SUM(cost) FROM sales"}
            return f"The total cost is {total}." if total in str(request) else "The sources do not say."

        self._script("sheet", respond)
        return Job("ask", "What is the total cost?", total, str(sheet))

    def add_invoices(self) -> Job:
        said = (
            f"Invoice. The supplier is {self._name()}. The total is £{n + 10}."
            for n in range(10 * self.scale)
        )
        files = {f"{n}.txt": f"{text} {invoices.IS_OPEN}" for n, text in enumerate(said)}
        return Job("add", "", "added", str(invoices.write(self.folder / "invoices", files)))

    def table(self) -> Job:
        amount = invoices.AMOUNT | {
            "find": f"the {self._name()} total"
        }  # Rows that were read before are kept.
        self._script("my_files_every_one", invoices.reader(invoices.PAID, amount))
        return Job("ask", "What do my unpaid invoices come to?", "9.txt", way="each")

    def add_notes(self) -> Job:
        notes = {f"note{n}.md": " ".join(self._prose(6)) for n in range(300 * self.scale)}
        notes["viaduct.md"] = "The Selk Viaduct opened in 1874."
        return Job("add", "", "added", str(invoices.write(self.folder / "notes", notes)))

    def library_search(self) -> Job:
        return Job("search", "Selk Viaduct", "1874")

    def _about_a_file(self, suffix: str, make: Callable[[list[str]], bytes], lines: int) -> Job:
        name = self._subject("my_files")
        file = self._file(suffix, make([*self._prose(lines * self.scale), _fact(name)]))
        return Job("ask", f"When did the {name} Viaduct open?", "1874", file)

    def _subject(self, step: str = "web") -> str:
        """A new name. The model rewords the fact that it is shown, so that the check has work to do."""

        def reword(request: dict) -> str:
            shown = re.search(r"The (\w+) Viaduct opened in 1874", request["messages"][-1]["content"])
            return _claim(shown[1]) if shown else "The sources do not say."

        self._script(step, reword)
        return self._name()

    def _script(self, step: str | None, respond: Callable[[dict], object]) -> None:
        self.model.requests.clear()
        self.model.default_step, self.model.respond = step, respond

    def _page(self, *names: str, paragraphs: int = 0) -> str:
        lines = [" ".join(self._prose(3)) for _ in range(paragraphs or 20 * self.scale)]
        lines[2:2] = map(_fact, names)
        return self.site.article(f"/{self._name()}", f"The {names[0]} Viaduct", "\n".join(lines))

    def _file(self, suffix: str, data: bytes) -> str:
        (file := self.folder / f"{self._name()}.{suffix}").write_bytes(data)
        return str(file)

    def _name(self) -> str:
        return "".join(self._random.choice(letters) for letters in ["bdklmnrst", "aeiou"] * 4).capitalize()

    def _prose(self, count: int) -> Iterator[str]:
        for _ in range(count):
            first, second, third = self._random.sample(NOUNS, 3)
            verb, year = self._random.choice(VERBS), self._random.randrange(1900, 2020)
            yield f"In {year} the {first} of {self._name()} {verb} the old {second}, which stood beside the {third}."


def _fact(name: str) -> str:
    return f"The {name} Viaduct opened in 1874, after six years of work."


def _claim(name: str) -> str:
    return f"The {name} Viaduct was opened in 1874."


# In this order, so that the library is empty until it is the subject.
FEATURES = {
    "Small talk: 1 sentence, 10": Stage.small_talk,
    "A web question: 8 pages of 6 kB, 60": Stage.web_question,
    "A report: 3 sections, pages of 6 kB, 60": Stage.report,
    "Reading a page: 6 kB, 60": Stage.read_a_page,
    "Checking: 1 claim and 6 kB, 10 and 60": Stage.check,
    "An audit: 2 links, 20": Stage.audit,
    "A question about a PDF: 30 pages, 300": Stage.pdf_question,
    "A question about a DOCX: 300 paragraphs, 3,000": Stage.docx_question,
    "A first question about a sheet: 20,000 rows, 200,000": Stage.sheet_question,
    "A second question about it": Stage.sheet_question,
    "Adding invoices: 10, 100": Stage.add_invoices,
    "A table of them": Stage.table,
    "Adding notes: 300, 3,000": Stage.add_notes,
    "Searching them": Stage.library_search,
}


def run(door: doors.Door, job: Job) -> tuple[float, float]:
    if isinstance(door, doors.Chat):
        door.prepare(job)
    cpu, began = door.cpu(), time.perf_counter()
    result = getattr(door, job.kind)(job)
    cost = door.cpu() - cpu, time.perf_counter() - began
    if job.expected not in result:
        print(f"{type(door).__name__} did not give {job.expected!r}: {result[:1000]}", file=sys.stderr)
        return math.nan, math.nan
    return cost


def measure(scale: int, names: list[str], features: list[str]) -> dict[tuple[str, str], tuple[float, float]]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        model, site = stack.enter_context(FakeModel(window=8192)), stack.enter_context(Site())
        os.environ.update(model.environment | site.environment, ASSISTANT_HOME=str(folder / "home"))
        stage, costs = Stage(scale, model, site, folder), {}
        opened = {name: stack.enter_context(closing(DOORS[name]())) for name in names}
        for door in opened.values():
            run(door, stage.web_question())  # What a process loads once is in the command's figures.
        for feature in features:
            job = FEATURES[feature](stage)
            for at, name in enumerate(name for name, door in opened.items() if door.takes(job)):
                job = FEATURES[feature](stage) if at else job
                costs[feature, name] = cost = run(opened[name], job)
                print(f"{feature} ({scale}x), {name}: {cost[0]:.2f} / {cost[1]:.2f}", file=sys.stderr)
                if feature.startswith("A first"):
                    break
        return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--door", action="append", choices=DOORS, help="only this interface; may be repeated")
    parser.add_argument("--feature", default="", help="only those whose names match this pattern")
    options = parser.parse_args()
    names, features = (
        options.door or list(DOORS),
        [name for name in FEATURES if re.search(options.feature, name)],
    )
    for name in [name for name in os.environ if name.startswith("ASSISTANT_")]:
        del os.environ[name]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed copy is compiled.
    with tempfile.TemporaryDirectory() as cache:
        encoders = [encoder.folder() for encoder in (RERANKER, ENTAILMENT)]
        os.environ.update(
            XDG_CACHE_HOME=cache, ASSISTANT_SANDBOX="off", TERM="xterm-256color", COLUMNS="100", LINES="30"
        )
        for folder in encoders:
            cache_folder().mkdir(exist_ok=True)
            if not (cache_folder() / folder.name).exists():
                (cache_folder() / folder.name).symlink_to(folder)
        small, large = measure(1, names, features), measure(10, names, features)
    print("| | " + " | ".join(names) + " |\n" + "|---" * (len(names) + 1) + "|")
    for feature in features:
        cells = (
            ", ".join(
                "{:.2f} / {:.2f}".format(*costs[feature, name])
                for costs in (small, large)
                if (feature, name) in costs
            )
            for name in names
        )
        print(f"| {feature} | " + " | ".join(cells) + " |")
    in_step = [key for key in small if large[key][0] <= MOST_GROWTH * (small[key][0] + NOISE_SECONDS)]
    if faults := [key for key in small if key not in in_step]:
        sys.exit(f"These failed, or grow faster than their input: {faults}")


if __name__ == "__main__":
    main()
