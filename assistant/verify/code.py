"""Code in an answer. Its options and commands are claims; the names and values put into it are not."""

import re

from assistant.verify.markup import INLINE_CODE, Statement

OPTION = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*")
_PROMPT = re.compile(r"^[ \t]*(?:[$%>]|>>>|\.\.\.|\w*[=-][#>])[ \t]", re.MULTILINE)
_COMMENT = re.compile(r"(?:^|[ \t])(?:#|-- |//).*", re.MULTILINE)
_STRING = re.compile(r"""(["'])[^"'\n]*\1""")
# A program that is given an option, and its subcommand.
_COMMAND = re.compile(
    r"(?:^|\| |&& )\s*(?:sudo )?([a-z][\w-]*)(?: ([a-z][a-z-]*))?(?= --?[A-Za-z])", re.MULTILINE
)
# What the user cannot have named: an option, a call, or the first two words of a command.
_FIXED = re.compile(rf"{OPTION.pattern}|(?<=\.)\w+(?=\()|^[a-z][\w-]* [a-z][a-z-]*(?= |$)", re.MULTILINE)
_NAME = re.compile(r"--?[A-Za-z][\w-]*|\w+(?:-\w+)*")
_MOST_NAMES = 24


def bare_code(code: str) -> str:
    return _COMMENT.sub("", _PROMPT.sub("", code)).strip()


def invented(statement: Statement, known: str) -> str:
    """An option or a program of the statement that the text `known` never names."""
    pieces = [statement.code, *INLINE_CODE.findall(statement.lead_in if statement.code else statement.text)]
    code = _STRING.sub("", "\n".join(bare_code(piece.strip("`")) for piece in pieces))
    if not code.strip():
        return ""
    options, names = set(OPTION.findall(known)), set(_NAME.findall(known.lower()))
    for option in OPTION.findall(code):
        # "-am" may be "-a" and "-m", "-j4" has a value, and a manual writes "--[no-]verify" for two options.
        letters = {f"-{letter}" for letter in option[1:].rstrip("0123456789")}
        if not (
            option in options or letters <= options or f"--[no-]{option[2:].removeprefix('no-')}" in known
        ):
            return f"the source has no option {option}"
    programs = (program for program, _ in _COMMAND.findall(code))
    return next((f"the source has no command {name}" for name in programs if name not in names), "")


def skeleton(code: str, known: str) -> str:
    """The code without the names that the writer chose, which no source can vouch for."""
    code = bare_code(code)
    if len(names := _NAME.findall(code)) == 1:
        return code
    kept = {*_NAME.findall(known.lower()), *_NAME.findall(" ".join(_FIXED.findall(code)).lower())}
    return " ".join(list(dict.fromkeys(name for name in names if name.lower() in kept))[:_MOST_NAMES]) or code
