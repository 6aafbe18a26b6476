"""Below the interfaces, a message names no flag, key or command: it carries a remedy, which each shows its own way."""

import ast
import re
from pathlib import Path

import assistant

PACKAGE = Path(assistant.__file__).parent
# The interfaces, the remedies' own wording, and what only a terminal shows.
THEIR_OWN = (
    "cli/",
    "tui/",
    "page/",
    "serve/",
    "api.py",
    "core/remedies.py",
    "setup/doctor.py",
    "watches/schedule.py",
)
NAMES_AN_INTERFACE = re.compile(
    r"`assistant \w|Ctrl\+|(?:^|\s)--[a-z]{2,}[\w-]*[\s.,]|\s/(?:memory|library|model)\b"
)


def strings(file):
    """Its strings, apart from docstrings."""
    nodes = list(ast.walk(ast.parse(file.read_text("utf-8"))))
    docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and id(node) not in docstrings:
            yield node.lineno, node.value


def test_no_message_names_an_interface():
    files = {file.relative_to(PACKAGE).as_posix(): file for file in PACKAGE.rglob("*.py")}
    found = [
        f"{name}:{line}"
        for name, file in files.items()
        if not name.startswith(THEIR_OWN)
        for line, text in strings(file)
        if NAMES_AN_INTERFACE.search(text)
    ]
    assert found == []
