"""A program that follows the manual works: its examples run, and every name that it shows exists."""

import inspect
import json
import re
import shlex
import zipfile
from pathlib import Path

import click
import pytest

import assistant
from assistant.cli.program import program
from assistant.config import Settings, load_settings
from assistant.tui.commands import COMMANDS
from tests.cli.conftest import cli, model, site  # noqa: F401
from tests.fakes import schema_of
from tests.formats.samples import docx, paragraph, pdf
from tests.library.test_importing import write_zim
from tests.media.samples import printed, saved

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page.read_text("utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
# These wait for a person, download, run code or name a real server. Their own folders test them.
PARSED_ONLY = {"setup", "doctor", "serve", "web", "mcp", "run"}
PARSED_ONLY_WITH = {"meeting.m4a", "Summarise https://youtu.be/VIDEO"}
_COMMAND = re.compile(r"(?m)^(?:\$ )?(.*\| |(?:[A-Z_]+=\S+ )+)?(?:assistant|scripts/run) (?=[a-z])(.*)")


def blocks(*languages):
    found = (
        (name, re.findall(rf"(?ms)^```(?:{'|'.join(languages)})\n(.*?)^```", text))
        for name, text in PAGES.items()
    )
    return [pytest.param(block, id=f"{name}-{at}") for name, texts in found for at, block in enumerate(texts)]


def command_for(words):
    command = program
    while isinstance(command, click.Group) and words:
        command, words = command.commands[words[0]], words[1:]
    return command, words


@pytest.fixture
def files(tmp_path, monkeypatch, site):  # noqa: F811
    """Those that the examples name, in the working folder and in the user's."""
    text = "The lease ends in May 2027. The deposit is 900 pounds."
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    contents = dict.fromkeys(
        ("notes/health.md", "notes/2024/tax.md", "flat/quote.md", "invoices/alder.md", "draft.md"),
        text.encode(),
    )
    contents |= dict.fromkeys(("report.pdf", "lease.pdf", "contracts/lease.pdf"), pdf(text))
    contents |= {"letter.docx": docx(paragraph(text)), "sales.csv": b"product,total\ntea,4\njam,7\n"}
    contents["draft.docx"] = docx(paragraph(f"The lease ends in May 2027 ({site.article('/a', 'A', text)})."))
    contents["screenshot.png"], contents["meeting.m4a"] = saved(printed(), "PNG"), b""
    for name, content in contents.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(content)
    with zipfile.ZipFile("chatgpt-export.zip", "w") as export:
        export.writestr("conversations.json", json.dumps([{"messages": [{"role": "user", "content": text}]}]))


@pytest.mark.parametrize(
    "block", [block for block in blocks("sh", "text") if _COMMAND.search(block.values[0])]
)
def test_a_page_s_commands_run_in_order(block, cli, model, site, files, encoders):  # noqa: F811
    model.parameters, model.about_memory["Change"] = 8 * 10**9, {"a": "", "b": "", "answers": "one"}
    plan = {"steps": [{"task": "Harbour Bridge", "tool": "web_search"}]}
    query = {"sql": "SELECT product, total FROM sales", "kind": "bar", "title": "Sales"}
    replies = {"Plan": plan, "SheetQuery": query, "ChartQuery": query}
    model.respond = lambda request: replies.get(schema_of(request), "The Harbour Bridge opened in 1932.")
    page = site.article("/guide", "Guide", "The guide says that the Harbour Bridge carries trains and cars.")
    if "remove notes" in block:
        cli("library", "add", "notes")
    if ".zim" in block:
        write_zim(Path("wikipedia.zim"), full_text=True)
    for before, line in _COMMAND.findall(block):
        words = shlex.split(line.replace("https://example.org/guide", page), comments=True)
        streams = {sign: Path(words[words.index(sign) + 1]).name for sign in "<>" if sign in words}
        words = words[: min(map(words.index, streams), default=None)]
        command, arguments = command_for(words)
        command.make_context(command.name, [*arguments])
        if words[0] in PARSED_ONLY or PARSED_ONLY_WITH & set(words) or "=" in before:
            continue
        if "Plot" in line:
            model.route("chart")
        stdin = Path(streams["<"]).read_bytes() if "<" in streams else b"A change." if before else None
        outcome = cli(*words, "--yes", stdin=stdin)
        assert outcome.status == 0, f"{line}\n{outcome.err}"
        if ">" in streams:
            Path(streams[">"]).write_text(outcome.out, "utf-8")


@pytest.mark.parametrize(
    "block", [block for block in blocks("python") if "from assistant" in block.values[0]]
)
def test_a_page_s_python_runs(block, model, site, capsys):  # noqa: F811
    site.article("/forth", "Forth Bridge", fact := "The Forth Bridge opened in 1890.")
    model.say(fact)
    exec(block, {})
    assert "1890 [1]. True" in capsys.readouterr().out


@pytest.mark.parametrize("block", blocks("toml"))
def test_a_page_s_settings_are_taken(block, home):
    home.mkdir()
    (home / "config.toml").write_text(block, "utf-8")
    assert set(re.findall(r"(?m)^(\w+) =", block)) <= load_settings().model_fields_set


def first_cells(page, heading):
    section = PAGES[page].partition(f"{heading}\n")[2].partition("\n## ")[0]
    cells = re.findall(r"(?m)^\| (`.*?) \|", section)
    assert cells, f"{page} has no table under {heading}"
    return [name for cell in cells for name in re.findall(r"`([^`]+)`", cell)]


def flags_of(command):
    return {flag for parameter in command.params for flag in parameter.opts if flag.startswith("-")}


def test_the_commands_and_their_flags_exist():
    def all_of(command):
        children = getattr(command, "commands", {}).values()
        return flags_of(command).union(*map(all_of, children))

    for shown in first_cells("usage.md", "## Commands"):
        command, _ = command_for(re.match(r"[a-z ]+", shown)[0].split())
        assert "--json" in flags_of(command), shown
    assert set(re.findall(r"`(--[a-z-]+)", PAGES["usage.md"])) <= all_of(program)


def test_the_settings_and_slash_commands_are_those_shown():
    assert set(first_cells("settings.md", "# Settings")) == set(Settings.model_fields)
    assert {shown.split()[0][1:] for shown in first_cells("chat.md", "## Commands")} == set(COMMANDS)


def test_the_answer_has_the_keys_shown(cli, model):  # noqa: F811
    shown = json.loads(re.search(r"(?s)as JSON\s+```json(.*?)```", PAGES["usage.md"])[1])
    model.say("The Harbour Bridge opened in 1932.")
    answer = cli("ask", "When did the Harbour Bridge open?", "--json").json
    assert shown.keys() <= answer.keys()
    assert shown["usage"].keys() <= answer["usage"].keys()
    for name in ("sources", "claims"):
        assert shown[name][0].keys() <= answer[name][0].keys()


def test_the_python_calls_take_the_arguments_shown():
    calls = re.findall(r"`(?:await )?(\w+)\(([^`]*)\)`", PAGES["python.md"].partition("## Tool")[0])
    checked = 0
    for name, arguments in calls:
        if function := getattr(assistant, name, None) or getattr(assistant.Assistant, name, None):
            named = set(re.findall(r"(?:^|, )(\w+)", arguments))
            assert named <= set(inspect.signature(function).parameters), name
            checked += 1
    assert checked >= 8


def test_every_link_between_pages_leads_somewhere():
    for name, text in PAGES.items():
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", text)
        ):
            file = (ROOT if name == "README.md" else ROOT / "docs") / (target or name)
            assert file.exists(), f"{name}: {target}"
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8")) if anchor else []
            assert not anchor or anchor in [
                re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
            ], f"{name}: {target}#{anchor}"
