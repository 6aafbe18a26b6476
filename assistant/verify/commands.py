"""Reads code against its manuals: a line for each option, key and call, and the names that they lack."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from assistant.text.words import words
from assistant.verify.code import BARE_WORD, OPTION, bare_code, code_in, parts_of
from assistant.verify.grounds import Grounds
from assistant.verify.manuals import Line, Manual, manuals_in
from assistant.verify.markup import Statement

# The fields of a line that opens with no name, as in a crontab.
_FIELDS = re.compile(r"(?:[\d*][^\s]*[ \t]+){2,}")
_FAMILY = re.compile(r"-*\w*[^\w\s]")


@dataclass
class Lookup:
    """`missing` are names that the manuals lack, and `unread` programs with options whose manual is not there.

    `wanted` are searches that may find either.
    """

    lines: list[Line] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    wanted: list[str] = field(default_factory=list)

    @property
    def fault(self) -> str:
        """Why the code is not documented. Empty if nothing speaks against it."""
        if self.missing:
            return f"the manuals that were read have no {', '.join(dict.fromkeys(self.missing))}"
        return f"no manual of {', '.join(dict.fromkeys(self.unread))} was read" if self.unread else ""


def is_command(statement: Statement, grounds: Grounds) -> bool:
    """A block, or a sentence with inline code of several words that the writer has put together."""
    return bool(statement.code) or any(
        re.search(r"\w[ (]\S", code) and code not in grounds.known for code in code_in(statement)
    )


def look_up(statement: Statement, grounds: Grounds) -> Lookup:
    reader = _Reader(manuals_in(grounds.sources, grounds.whole), f"{grounds.typed}\n{grounds.question}")
    for code in code_in(statement):
        if statement.code or re.search(r"^-|\w[ (]\S", code):
            reader.read(code, statement.language)
    return replace(reader.found, lines=list(dict.fromkeys(reader.found.lines)))


def with_manual_lines(grounds: Grounds, statements: Iterable[Statement]) -> Grounds:
    """Adds what the manuals say of the statements' code as passages, so that it can be quoted."""
    lines = (line for s in statements if code_in(s) for line in look_up(s, grounds).lines)
    return grounds.with_sources(replace(line.source, text=line.detail, heading="") for line in lines)


class _Reader:
    def __init__(self, manuals: Sequence[Manual], typed: str) -> None:
        self.found = Lookup()
        self._manuals, self._typed = manuals, typed

    def read(self, code: str, language: str) -> None:
        parts = parts_of(code, language)
        for command in parts.commands:
            self._command(*command)
        for key in parts.keys:
            self._name(key, rf"(?i:{re.escape(key)})")
        for call in parts.calls:
            self._name(call, re.escape(call))
        for keyword in parts.keywords:
            self._name(keyword, rf"{re.escape(keyword)}(?= ?[=:])")
        for line in bare_code(code).splitlines():
            if fields := _FIELDS.match(line):
                like = rf"(?m:^)(?:[\d*]\S*[ \t]+){{{len(fields[0].split())}}}[^\d*\s].*"
                self._keep(_first(manual.mention(like) for manual in self._manuals))

    def _keep(self, line: Line | None) -> bool:
        if line:
            self.found.lines.append(line)
        return bool(line)

    def _name(self, name: str, pattern: str) -> None:
        line = _first(manual.entry(name) for manual in self._manuals)
        line = line or _first(manual.mention(pattern) for manual in self._manuals)
        if not (self._keep(line) or set(words(name)) <= set(words(self._typed))):
            self.found.missing.append(name)
            self.found.wanted.append(f"{name} manual")

    def _command(self, program: str, *arguments: str) -> None:
        if program.startswith("-"):  # Options that a sentence names by themselves.
            self._arguments("", [program, *arguments], self._manuals)
            return
        if not re.fullmatch(r"[A-Za-z][\w.+-]*", program):  # The user's own script, or no command at all.
            return
        name = [program, *filter(BARE_WORD.fullmatch, arguments[:1])]
        own = [manual for manual in self._manuals if manual.is_of(*name)]
        own += [manual for manual in self._manuals if manual.is_of(program) and manual not in own]
        if own:
            self._keep(
                own[0].mention(rf"(?m:^)(?i:{'-'.join(map(re.escape, name))}|{re.escape(program)}) [-—–] .*")
            )
            self._arguments(program, arguments, own)
        elif holders := [m for m in self._manuals if (entry := m.entry(program)) and "[" in entry.term]:
            self._arguments(
                "", [program, *arguments], holders
            )  # A subcommand, as in a program's own settings.
        else:
            # A guide may show it. A page with entries is the manual of something else.
            said = " ".join(name if len(name) > 1 and name[1] not in self._typed else name[:1])
            guides = [m for m in self._manuals if said in m.text and not any(map(OPTION.match, m.index))]
            self.found.wanted.append(f"{said} manual")
            if guides:
                self._keep(guides[0].mention(re.escape(said)))
                self._arguments(program, arguments, guides)
            elif any(map(OPTION.match, arguments)):
                self.found.unread.append(said)

    def _arguments(self, program: str, arguments: Sequence[str], own: Sequence[Manual]) -> None:
        scope = None  # A subcommand whose entry lists its options.
        is_value = False  # Of the option before it.
        for argument in arguments[: arguments.index("--")] if "--" in arguments else arguments:
            if re.match(r"--?[A-Za-z]|-\d$", argument):
                lines = self._option(argument, own, scope, arguments) or self._beside(program, argument, own)
                self.found.lines += lines
                if not lines and OPTION.match(argument):
                    self.found.missing.append(f"option {(option := argument.partition('=')[0])}")
                    self.found.wanted.append(f"{program} {option} manual".strip())
                is_value = bool(
                    lines and lines[-1] != scope and lines[-1].takes_value and "=" not in argument
                )
                continue
            is_named = any(manual.is_of(program, argument) for manual in own)
            if "=" in argument or not (is_value or is_named):
                line = self._value(argument.strip("'\""), own)
                scope = scope or (line if line and re.search(r"\[-\w", line.term) else None)
            is_value = False

    def _option(
        self, argument: str, own: Sequence[Manual], scope: Line | None, under: Sequence[str]
    ) -> list[Line]:
        name = re.split(r"[=:]", argument)[0]
        if scope and not name.startswith("--"):
            known = "".join(re.findall(r"(?<![\w-])-(\w+)", f"{scope.term} {scope.description}"))
            return [scope] if set(name[1:].rstrip("0123456789")) <= set(known) else []
        spellings = [name, name.replace("--no-", "--"), *([name[1:]] if len(name) > 3 else [])]
        if line := _first(manual.entry(spelling, under) for spelling in spellings for manual in own):
            return [line]
        if not name.startswith("--") and own and own[0].joins_letters and (lines := _letters(argument, own)):
            return lines
        # "--force-confmiss" is listed as "confmiss:", under "--force-things".
        family, _, member = name.lstrip("-").partition("-")
        listed = (
            m.mention(rf"(?m:^) *{re.escape(member)}(?=:)")
            for m in own
            if member and f"--{family}-" in m.text
        )
        line = _first(manual.mention(re.escape(name)) for manual in own) or _first(listed)
        return [line] if line else []

    def _beside(self, program: str, argument: str, own: Sequence[Manual]) -> list[Line]:
        """Any other page may show an option in a line with its program."""
        pattern = re.escape(argument.partition("=")[0])
        line = _first(
            manual.mention(pattern, beside=program)
            for manual in self._manuals
            if program and manual not in own
        )
        return [line] if line else []

    def _value(self, argument: str, own: Sequence[Manual]) -> Line | None:
        """Most arguments are the user's own. One is missing only if it is spelt like the manual's entries."""
        own = self._manuals if argument.startswith("?") else own  # Patterns have a manual of their own.
        names = re.findall(r"(?:^|[=:,])(\w+)(?==)", argument) or [argument]
        lines = [line for name in names if (line := _first(manual.entry(name, names) for manual in own))]
        self.found.lines += lines
        family = _FAMILY.match(argument) if re.fullmatch(r"[?~]?[a-z][a-z-]*", argument) else None
        is_alike = family and any(name.startswith(family[0]) for manual in own for name in manual.index)
        if is_alike and not any(argument in text for text in (self._typed, *(manual.text for manual in own))):
            self.found.missing.append(argument)
        return lines[0] if lines else None


def _letters(argument: str, own: Sequence[Manual]) -> list[Line]:
    """The lines for "-xzf", or for "-j4", whose letter has its value attached. Empty unless all are found."""
    lines: list[Line] = []
    for letter in re.split(r"[^A-Za-z]", argument[1:])[0]:
        line = _first(manual.entry(f"-{letter}") for manual in own)
        if not (line := line or _first(manual.mention(f"-{letter}") for manual in own)):
            return lines[:1] if lines and lines[0].takes_value else []
        lines.append(line)
    return lines


def _first(lines: Iterable[Line | None]) -> Line | None:
    return next(filter(None, lines), None)
