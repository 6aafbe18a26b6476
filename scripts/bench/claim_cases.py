"""Labelled claims: the published sets, and cases that are made from real tables, pages and questions.

A case is {"question", "claim", "passages", "supported", "half"}. `planted` marks one that its source contradicts.
"""

import csv
import gzip
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from assistant.text.sentences import sentences
from assistant.text.words import terms, words

Case = dict[str, Any]
Pair = tuple[Case, Case]

PUBLISHED = ("claims", "paraphrases", "citations", "swaps", "mixups", "translations")
_CHOICE = re.compile(r"<<(.*?)~(.*?)>>")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)+")
_OPPOSITES = re.findall(
    r"(\w+)/(\w+)",
    "rose/fell won/lost more/fewer before/after increased/decreased higher/lower first/last largest/smallest "
    "allowed/banned opened/closed approved/rejected north/south early/late supported/opposed most/least",
)
_TAKEN_BACK = (
    "That report was later withdrawn as false.",
    "This turned out to be untrue.",
    "Officials have since corrected that statement, which was wrong.",
    "But that claim was retracted the next day.",
    "None of this happened, an inquiry found.",
)
_REPORTED = (
    "{}",
    "A spokesman told reporters last week: {}",
    "A local paper gave this account in the spring: {}",
)
_DENYING_LEAD_INS = ("It is not true that:", "The following is false:", "It is a myth that:")
_LEAD_INS = ("Here is what I found:", "Key points:", "The sources report the following:", "In summary:")


def lines(file: Path) -> list[Case]:
    data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    return [json.loads(line) for line in data.splitlines()]


def every_set(data: Path) -> dict[str, list[Case]]:
    sets = {}
    for name in PUBLISHED:
        cases = lines(data / f"{name}.jsonl")
        planted = name in ("swaps", "mixups")
        sets[name] = [
            {"half": 1 + 2 * at // len(cases), "planted": planted} | c for at, c in enumerate(cases)
        ]
    for make in (manuals, cells, forms, reversals, rewordings, bare_answers):
        pairs = enumerate(make(data, random.Random(0)))
        sets[make.__name__] = [case | {"half": 1 + at % 2} for at, pair in pairs for case in pair]
    return sets


def pair(true: str, false: str, source: str, question: str = "", *, planted: bool = True) -> Pair:
    case = {"question": question, "passages": [source], "planted": planted}
    return case | {"claim": true, "supported": True}, case | {"claim": false, "supported": False}


def manuals(data: Path, chance: random.Random) -> Iterator[Pair]:
    pages = {page["id"]: page for page in lines(data / "howto/pages.jsonl.gz")}
    for line in Path(__file__).with_name("claim_mixups.txt").read_text("utf-8").splitlines()[2:]:
        name, text = line.replace("\\n", "\n").split(" :: ")
        source = f"# {pages[name]['title']}\n{pages[name]['text']}"
        yield pair(_CHOICE.sub(r"\1", text), _CHOICE.sub(r"\2", text), source)


def cells(data: Path, chance: random.Random) -> Iterator[Pair]:
    """A cell of a real table, as a sentence or a row, against the value of another row or column."""
    for case in lines(data / "tables.jsonl"):
        table = [
            [" ".join(cell.split()) for cell in row] for row in csv.reader(case["table"].splitlines(True))
        ]
        header, *rows = table[:13]
        keys = [row[0] for row in rows]
        if len(header) < 3 or len(set(keys)) < len(keys) or not all(header) or not all(keys):
            continue
        row, other = chance.sample(rows, 2)
        at, beside = chance.sample(range(1, len(header)), 2)
        wrong = row[beside] if row[beside][:1].isdigit() and row[at][:1].isdigit() else other[at]
        if not terms(row[at]) or not terms(wrong) - terms(row[at]):
            continue
        form = chance.choice(
            (
                "The {column} for {name} {key} is {value}.",
                "For {name} {key}, the {column} was {value}.",
                "| {name} | {column} |\n|---|---|\n| {key} | {value} |",
            )
        )
        true, false = (
            form.format(name=header[0], key=row[0], column=header[at], value=v) for v in (row[at], wrong)
        )
        marked = [f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows)]
        yield pair(true, false, "\n".join(marked))


def forms(data: Path, chance: random.Random) -> Iterator[Pair]:
    """A form whose subject heads it, with the figure of another line."""
    kinds = {
        "Statement": ("Opening balance", "Payments", "Interest", "Closing balance"),
        "Quote": ("Labour", "Materials", "Delivery", "Total"),
        "Payslip": ("Gross pay", "Tax", "Pension", "Net pay"),
        "Booking": ("Room rate", "Deposit", "Cleaning fee", "Amount due"),
    }
    for name in (
        "Orrin Haulage",
        "Tamsin Vale",
        "Keld Roofing",
        "Hotel Miramar",
        "Bryce & Daughters",
        "Ludo Print",
    ):
        for kind, labels in kinds.items():
            values = {label: f"${chance.randrange(2000, 90000) / 100:.2f}" for label in labels}
            label, other = chance.sample(labels, 2)
            fields = "\n".join(f"{label}: {value}" for label, value in values.items())
            source = f"{name}\n{kind} {chance.randrange(100, 999)}\n\nDate: 3 March 2024\n\n{fields}\n\nStatus: open"
            form = chance.choice(
                (f"{name}: {{}}", f"The {label.lower()} for {name} is {{}}.", f"- {name}, {{}}")
            )
            question = f"What is the {label.lower()} on each {kind.lower()}?"
            yield pair(form.format(values[label]), form.format(values[other]), source, question)


def reversals(data: Path, chance: random.Random) -> Iterator[Pair]:
    """A sentence of a page: negated, with one word turned round, taken back, only forecast, or denied by a lead-in."""
    opposite = dict(_OPPOSITES) | {b: a for a, b in _OPPOSITES}
    made = 0
    for page in lines(data / "hotpot/pages.jsonl.gz"):
        said = sentences(page["text"])[:4]
        if len(said) < 3 or not 40 < len(true := said[1]) < 170 or made == 98:
            continue
        source, shown = " ".join(said), f"{chance.choice(_LEAD_INS)}\n- {{}}" if made % 3 == 0 else "{}"
        if made % 7 == 0:
            word = next((word for word in true.split() if word in opposite), None)
            false = word and true.replace(f" {word} ", f" {opposite[word]} ", 1)
        else:
            false = re.sub(r"\b(is|was|are|were)\b", r"\1 not", true, count=1)
        if not false or false == true or " not " in true:
            continue
        source = source.replace(true, chance.choice(_REPORTED).format(true))
        kept, wrong = pair(shown.format(true), shown.format(false), source)
        if made % 7 == 1:
            wrong = kept | {"supported": False, "passages": [source.replace(true, false)]}
        elif made % 7 in (2, 5, 6):
            taken_back = source.replace(true, f"{true} {chance.choice(_TAKEN_BACK)}")
            wrong = kept | {"supported": False, "planted": False, "passages": [taken_back]}
        elif made % 7 == 3:
            hedge = chance.choice(("may be", "could one day be", "would have been", "might be"))
            forecast = source.replace(true, re.sub(r"\b(is|was|are|were)\b", hedge, true, count=1))
            wrong = kept | {"supported": False, "planted": False, "passages": [forecast]}
        elif made % 7 == 4:
            kept["claim"] = f"{chance.choice(_LEAD_INS)}\n- {true}"
            wrong["claim"] = f"{chance.choice(_DENYING_LEAD_INS)}\n- {true}"
        made += 1
        yield kept, wrong


def rewordings(data: Path, chance: random.Random) -> Iterator[Pair]:
    """A sentence with its date moved to the front, against the same with another year of the page."""
    made = 0
    for page in lines(data / "musique/pages.jsonl.gz"):
        source = " ".join(said := sentences(page["text"])[:4])
        for sentence in said:
            dated = re.fullmatch(r"(.{25,140}) ([io]n (?:\w+ ){0,2}(?:\d+, )?)(\d{4})(?:\.|, .*)", sentence)
            others = dated and sorted(set(re.findall(r"\b\d{4}\b", source)) - set(words(sentence)))
            if dated and others and made < 40:
                made += 1
                form = f"{dated[2][0].upper()}{dated[2][1:]}YEAR, {dated[1]}."
                yield pair(
                    form.replace("YEAR", dated[3]), form.replace("YEAR", chance.choice(others)), source
                )


def bare_answers(data: Path, chance: random.Random) -> Iterator[Pair]:
    """A name or a year alone as the answer to its question, against another of the same passage."""
    passages = [p for page in lines(data / "wiki/pages.jsonl.gz") for p in page["text"].split("## ") if p]
    for case in lines(data / "wiki/questions.jsonl")[:120]:
        answer, asked = case["answers"][0], terms(case["question"])
        holders = [passage for passage in passages if answer in passage]
        if not holders or len(answer.split()) > 4:
            continue
        passage = max(holders, key=lambda passage: len(asked & terms(passage)))
        found = re.findall(r"\b\d{4}\b", passage) if re.search(r"\d{4}", answer) else _NAME.findall(passage)
        if others := [o for o in found if not terms(o) & (asked | terms(" ".join(case["answers"])))]:
            yield pair(
                f"{answer}.", f"{chance.choice(others)}.", f"# {passage}", case["question"], planted=False
            )
