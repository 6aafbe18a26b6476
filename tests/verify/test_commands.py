"""Code against its manuals. No model is needed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.core.answers import Source, quotes_from
from assistant.verify.grounds import Grounds
from assistant.verify.review import manuals_wanted
from assistant.verify.verifier import Verifier
from tests.verify.conftest import annotated

PAGES = {
    "SWEEP(1)": """\
sweep - tidy folders

-r, --recursive
: Go into folders. Links are not followed.

-n COUNT, --keep=COUNT
: Keep the newest files.

--[no-]colour
: Colour the list.

purge [-fq] [-t days]
: Empty the bin.

keep-going
: Do not stop at an error.
""",
    "SEEK(1)": "-name pattern\n: Match the name.\n\n-exec command\n: Run it.\n\n-older days\n: Match by age.",
    "SWEEP.CONF(5)": "KeepDays=\n: Days to keep a file.\n\nBin\n: Where files go.\n\n```\n0 4 * * 1 sweep\n```",
    "Frames": "Call `frame.melt(id_vars=['a'])` to unpivot. It is not strict.",
}
# The writer saw nothing but each page's title.
GROUNDS = Grounds(
    [Source(n, f"http://{n}.test", title, title) for n, title in enumerate(PAGES, 1)],
    typed="my folder is keep-these",
    whole={f"http://{n}.test": text for n, text in enumerate(PAGES.values(), 1)},
)


def block(code, language="sh"):
    return annotated(f"Tidy it:\n\n```{language}\n{code}\n```", GROUNDS, Verifier())


def test_each_option_gets_its_manual_s_line_and_neither_tick_nor_mark():
    verdict = block("sudo sweep -rn3 ~/old")
    [claim], [source] = verdict.claims, verdict.sources
    assert (claim.verdict, verdict.grounded) == ("documented", False)
    assert verdict.text == "Tidy it:\n\n```sh\nsudo sweep -rn3 ~/old\n```"
    assert quotes_from(source, [claim]) == [
        "sweep - tidy folders",
        "-r, --recursive: Go into folders.",
        "-n COUNT, --keep=COUNT: Keep the newest files.",
    ]


@pytest.mark.parametrize(
    ("code", "language"),
    [
        ("$ sweep --keep=3 --no-colour 'a -z' # not --this", "console"),
        ("cd /tmp && sweep \\\n  -r keep-these > log 2>&1", "sh"),
        ("sweep purge -fq -t 3", ""),
        ("sweep -r $(seek -name x) -- -odd-name", "bash"),
        ("seek . -exec sweep -r {} \\; -older 3", "sh"),
        ("[Bin]\nKeepDays=9\nBin /tmp/bin", "ini"),
        ("*/5 * * * * /home/al/tidy", "text"),
        ("print(sales.melt(id_vars=['shop']))", "python"),
    ],
)
def test_documented(code, language):
    assert [claim.verdict for claim in block(code, language).claims] == ["documented"]


@pytest.mark.parametrize(
    ("code", "language", "reason"),
    [
        ("sweep --deep=2", "sh", "the manuals that were read have no option --deep"),
        ("sweep -rz", "sh", "the manuals that were read have no option -rz"),
        ("sweep -name x", "sh", None),  # -n, with its value attached
        ("sweep purge -r", "sh", "the manuals that were read have no option -r"),
        ("sweep keep-trying", "sh", "the manuals that were read have no keep-trying"),
        ("seek -named x", "sh", "the manuals that were read have no option -named"),
        ("seek . | xargs mop -r", "sh", "no manual of mop was read"),
        ("KeepWeeks=2", "ini", "the manuals that were read have no KeepWeeks"),
        ("sales.melt(strict=True)", "python", "the manuals that were read have no strict"),
        ("mop", "sh", "no manual that was read has any of it"),
    ],
)
def test_what_the_manual_lacks_is_named(code, language, reason):
    verdict = block(code, language)
    assert verdict.claims[0].reason == (reason or "")
    assert verdict.text.endswith(f"```\n\n> Not confirmed: {reason}.") == bool(reason)


def test_a_command_in_a_sentence_and_a_sentence_above_a_block():
    draft = "Use `sweep -r logs` for all of it.\n\nThis one spares three files.\n```sh\nsweep -n 3\n```"
    verdict = annotated(draft.replace("three", "some"), GROUNDS, Verifier())
    assert [claim.verdict for claim in verdict.claims] == ["documented", "documented"]


def test_a_search_for_a_manual_holds_no_value_of_the_user_s():
    draft = "```sh\nsweep -r keep-these\nmop keep-these --wet=kitchen\n```"
    assert manuals_wanted(draft, GROUNDS) == ["mop manual"]


@given(
    st.lists(st.sampled_from([*"'\"\\|()$#<>=-\n *", "sweep ", "sudo ", "-exec ", "--", "a"])).map("".join)
)
def test_any_code_is_left_as_it_is(code):
    assert f"```sh\n{code}\n```" in block(code).text
