"""The syntax of code in an answer: its commands, the keys of its settings, and the calls of a program."""

import builtins
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from assistant.verify.markup import INLINE_CODE, Statement

OPTION = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*")
BARE_WORD = re.compile(r"[a-z][a-z0-9_-]*")

_SHELLS = {"sh", "bash", "zsh", "fish", "shell", "console", "terminal", "powershell", "cmd", "bat"}
_SETTINGS = {"text", "txt", "ini", "conf", "config", "cfg", "toml", "yaml", "yml", "env", "properties"}
_SETTINGS |= {"cron", "crontab", "systemd", "nginx", "tmux", "ssh", "sshconfig", "gitconfig", "dockerfile"}
# Each is followed by another command.
_RUNNERS = {"sudo", "env", "time", "nohup", "nice", "timeout", "xargs", "if", "while", "do", "then", "else"}
_PROMPT = re.compile(r"^[ \t]*(?:[$%>]|>>>|\.\.\.|\w*[=-][#>])[ \t]", re.MULTILINE)
_COMMENT = re.compile(r"(?:^|[ \t])(?:#|-- |//).*", re.MULTILINE)
_STRING = re.compile(r"""(["'])[^"'\n]*\1""")
_TOKEN = re.compile(
    r"""\#.* | <[\w-]+> | \d?[<>]+&?[ ]?[^\s|;&)]* | [|;&()\n]
    | (?: "(?:\\.|[^"\\])*" | '[^']*' | \\. | [^\s|;&<>()'"\\] )+""",
    re.VERBOSE,
)
_ASSIGNMENT = re.compile(r"[A-Z_][A-Z0-9_]*=.*|[a-z_]+=.*", re.DOTALL)
_KEY = re.compile(r"[ \t]*(?:- )?([A-Za-z][\w.-]*)(?:[ \t]*=|:[ \t]+\S)")
_CALL = re.compile(r"\b([A-Za-z_]\w*)\(")
_KEYWORD_ARGUMENT = re.compile(r"[(,]\s*([A-Za-z_]\w*)=(?!=)")
_DEFINED = re.compile(r"\b(?:def|class|function|fn|func)\s+(\w+)")
_BUILT_IN = {name for space in (builtins, str, list, dict, set) for name in dir(space)}


@dataclass
class Parts:
    """What a manual can vouch for. A command is its words, the program first."""

    commands: list[list[str]] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    calls: list[str] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)


def bare_code(code: str) -> str:
    return _COMMENT.sub("", _PROMPT.sub("", code)).strip()


def code_in(statement: Statement) -> list[str]:
    """Its block, or else its pieces of inline code."""
    return (
        [statement.code] if statement.code else [c.strip("` ") for c in INLINE_CODE.findall(statement.text)]
    )


def parts_of(code: str, language: str = "") -> Parts:
    """`language` is the label of its fence."""
    code, parts = _PROMPT.sub("", code).replace("\\\n", " "), Parts()
    unquoted = _STRING.sub("", bare_code(code))
    if language not in _SHELLS | _SETTINGS and (language or _CALL.search(unquoted)):
        own = _BUILT_IN | set(_DEFINED.findall(unquoted))
        parts.calls = [name for name in _CALL.findall(unquoted) if name not in own]
        parts.keywords = _KEYWORD_ARGUMENT.findall(unquoted) if parts.calls else []
        if "sql" in language:
            parts.calls = re.findall(r"\b[A-Z][A-Z_]+\b", unquoted)
        return parts
    lines = []
    for line in code.split("\n"):
        key = _KEY.match(line)
        if key and (language in _SETTINGS or not _ASSIGNMENT.fullmatch(line.strip())):
            parts.keys.append(key[1])
        else:
            lines.append(line)
    for command in (inner for outer in _split("\n".join(lines)) for inner in _unwrapped(outer)):
        is_setting = language in _SETTINGS or command[0][0].isupper()
        if is_setting and re.fullmatch(r"[A-Za-z][\w-]*", command[0]) and not any(map(OPTION.match, command)):
            parts.keys.append(command[0])
        else:
            parts.commands.append(command)
    return parts


def _split(script: str) -> list[list[str]]:
    """Each simple command, without its redirections. One in brackets is apart from the one around it."""
    commands: list[list[str]] = [[]]
    unfinished = commands[:]
    for token in _TOKEN.findall(script):
        if token == ")":
            unfinished = unfinished[:-1] or unfinished
        elif token in "|;&(\n":
            commands.append([])
            unfinished = [*(unfinished if token == "(" else unfinished[:-1]), commands[-1]]
        elif not re.match(r"#|\d?[<>]", token):
            unfinished[-1].append(token)
    return commands


def _unwrapped(words: list[str]) -> Iterator[list[str]]:
    """The command, and those that it runs: `sudo` and `xargs` run the rest, and find's `-exec` a part."""
    while words and _ASSIGNMENT.fullmatch(words[0]):
        words = words[1:]
    if not words:
        return
    start = end = len(words)
    if words[0] in _RUNNERS:
        start = next(
            (at for at in range(1, end) if BARE_WORD.fullmatch(words[at]) and words[at - 1] != "-u"), end
        )
    elif runs := [at for at, word in enumerate(words) if word in ("-exec", "-execdir", "-ok")]:
        start = runs[0] + 1
        end = next((at for at in range(start, end) if words[at].strip("\\'\"") in (";", "+")), end)
    if words[0] not in _RUNNERS or any(map(OPTION.match, words[:start])):
        yield words[:start] + words[end + 1 :]
    yield from _unwrapped(words[start:end])
