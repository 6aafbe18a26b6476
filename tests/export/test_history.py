from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from assistant.export.history import export
from assistant.text.inert import inert
from tests.store.support import Home

PIECES = [
    "<img src=x>",
    "<div>",
    "![a](b)",
    "`",
    "```",
    "~~~",
    "\n",
    "\n\n",
    "    ",
    "> ",
    "- ",
    "\\",
    "a",
    "\x1b",
    "<",
]


def test_html_is_escaped_in_prose_and_left_alone_in_code():
    code = "\n\n```html\n<b>bold</b>\n```"
    assert inert(f"**Use** <b> or `<i>`.{code}") == f"**Use** \\<b> or `<i>`.{code}"


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=10).map("".join), min_size=2, max_size=2))
def test_nothing_in_an_export_runs_or_loads(texts):
    with Home(incognito=True) as home:
        conversation = home.conversations.create(texts[0])
        home.say(conversation, *texts)
        page = MarkdownIt().render(export(home.conversations, conversation, "markdown"))
    assert "<img" not in page and "<div" not in page
    assert "<h2>Assistant</h2>" in page
