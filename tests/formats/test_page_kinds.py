"""Manuals, encyclopedias and threads come through whole; what stands in front of a page does not."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.core.errors import AssistantError, WalledPageError
from assistant.text.entries import entries
from tests.formats.test_html import FURNISHED, PROSE, read

MANUAL = '<meta name="generator" content="mkdocs-1.6">'
CODE = "```\nif x:\n    y()\n\nz()\n```"


def manual(body):
    return read(FURNISHED.format(body), MANUAL).text.split("\n\n")


def json_ld(**thing):
    return f'<script type="application/ld+json">{json.dumps({"@graph": [thing]})}</script>'


def test_links_and_inline_code_keep_their_words():
    assert manual(
        '<h2>Use <code>run</code><a href="#use">¶</a></h2><p>See <a class="reference internal" href="a">'
        "<code>a.</code><code>b()</code></a>, <kbd>`</kbd> and <s>old</s> new.<sup class=reference>[1]</sup>"
    ) == ["## Use run", "See `a.b()`, `` ` `` and new."]


@pytest.mark.parametrize(
    "markup",
    [
        "<pre><span>if</span> x:\n    y()\n\nz()\n</pre>",
        "<pre><span>if x:<br></span><span>    y()<br></span><span><br></span><span>z()<br></span></pre>",
        "<pre><div>if x:<br></div><div>    y()<br></div><div><br></div><div>z()</div></pre>",
        "<pre><div>if x:</div>\n<div>    y()</div>\n<div>\n</div>\n<div>z()</div></pre>",
        "<table><tr><td class=linenos><pre>1\n2</pre><td><pre>if x:\n    y()\n\nz()</pre></table>",
        "<code>if x:<br>&nbsp;&nbsp;&nbsp;&nbsp;y()<br><br>z()</code>",
    ],
)
def test_code_keeps_its_lines_however_it_is_highlighted(markup):
    assert "\n\n".join(manual(markup)) == CODE


def test_a_term_stays_with_its_description():
    assert manual(
        "<h2>Options</h2><dl><dt>-f<dt>--force<dd><p>Do not ask.</p></dd>"
        f"<dt class=sig>run(a, b)<dd><p>Runs.<p>{PROSE}<p>{PROSE}</dd></dl>"
        "<div class=note><h3>Note</h3><p>Both are new.</p></div>"
    ) == [
        "## Options",
        "-f, --force\n: Do not ask.",
        "`run(a, b)`\n: Runs.",
        *[f"  {PROSE.strip()}"] * 2,
        "Note: Both are new.",
    ]


@pytest.mark.parametrize(
    "entry",
    [
        "<dl><dt>{}</dt><dd>{}</dd><dd>{}</dd></dl>",
        '<p class="Pp"><b>{}</b></p><div class="Bd-indent">{}<p>{}</p></div>',
        '<p style="margin-left:11%">{}</p><p style="margin-left:17%">{}</p><p style="margin-left:17%">{}</p>',
        '<p class="level0">{}</p><p class="level1">{}</p><p class="level1">{}</p>',
        "<details><summary>{}</summary>{}<p>{}</p></details>",
    ],
)
def test_entries_are_found_however_they_are_set(entry):
    wanted = [(f"--tide-{n}", f"Waits for tide {n}, then sails.\n\nIt is off by default.") for n in range(9)]
    body = "".join(entry.format(term, *description.split("\n\n")) for term, description in wanted)
    text = read(FURNISHED.format(f"<h2>Options</h2>{body}<p>That is all.</p>")).text
    assert list(entries(text)) == wanted
    assert text.endswith("\n\nThat is all.")


def test_an_entry_holds_its_code_and_its_own_entries():
    text = read(
        "<dl><dt>mode<dd>One of:<dl><dt>fast<dd><pre>go\n  on</pre></dl></dd><dt>size<dd>Bytes.</dl>"
    ).text
    code = "```\ngo\n  on\n```"
    assert list(entries(text))[1:] == [("fast", code), ("size", "Bytes.")]
    assert next(entries(text)) == ("mode", "One of:\n\nfast\n: ```\n  go\n    on\n  ```")


def test_a_page_that_is_no_story_keeps_what_the_extractor_would_drop():
    boxes = "".join(
        f"<div class=widget>Valve {n} opens at {n} bar, and shuts by itself.</div>" for n in range(40)
    )
    assert read(FURNISHED.format(f"<p>{PROSE}</p><p>{PROSE}.</p>{boxes}")).text.count("Valve") == 40


@pytest.mark.parametrize(
    "tabs",
    [
        "<div><ul><li role=tab>Linux<li role=tab>Mac</ul><div><div role=tabpanel>apt</div>"
        "<div role=tabpanel hidden>brew</div><div role=tabpanel hidden>SECRET</div></div></div>",
        "<div><div class=tabbed-labels><label>Linux</label><label>Mac</label></div><div class=tabbed-content>"
        "<div class=tabbed-block>apt</div><div class=tabbed-block>brew</div></div></div>",
    ],
)
def test_every_tab_is_read_under_its_name(tabs):
    assert manual(tabs) == ["Linux:", "apt", "Mac:", "brew"]


@pytest.mark.parametrize(
    "formula",
    [
        r'<span class="mwe-math-element"><span style="display: none"><math alttext="{\displaystyle \pi r^{2}}">'
        '<mi>π</mi></math></span><img aria-hidden="true"></span>',
        r'<span class="katex"><span><math><annotation encoding="application/x-tex">\pi r^{2}</annotation></math>'
        "</span><span>πr2</span></span>",
        r'<script type="math/tex">\pi r^{2}</script>',
    ],
)
def test_a_formula_is_written_once(formula):
    assert manual(f"<p>It is {formula} here.") == [r"It is $\pi r^{2}$ here."]


def test_rustdoc_gives_each_item_its_own_version():
    item = """<details class="toggle method-toggle" open><summary><section class="method"><span class="rightside">
    <span class="since" title="Stable since Rust version {0}">{0}</span> · <a class="src">Source</a></span>
    <h4 class="code-header">pub fn <a class="fn">{1}</a>() -&gt; T</h4></section></summary><div class="docblock">
    <p>It {1}s.</p><div class="example-wrap"><pre class="rust"><code>let a =\n    {1}();</code></pre></div></div></details>"""
    body = f'<nav class="sidebar">Methods</nav><main>{item.format("1.2", "get")}{item.format("1.9", "put")}</main>'
    assert read(body, '<meta name="generator" content="rustdoc">').text.split("\n\n") == [
        block.format(version, name)
        for version, name in (("1.2", "get"), ("1.9", "put"))
        for block in (
            "#### pub fn {1}() -> T",
            "Stable since Rust version {0}",
            "It {1}s.",
            "```\nlet a =\n    {1}();\n```",
        )
    ]


def test_mdn_keeps_syntax_parameters_and_notes():
    body = """<header><nav>References</nav></header><main><aside class="sidebar"><ol><li><a href="a">at()</a></ol></aside>
    <article class="main-page-content"><header><h1>join()</h1></header><section><h2><a href="#s">Syntax</a></h2>
    <div class="code-example"><div class="example-header"><span class="language-name">js</span></div>
    <pre class="brush: js"><code>join()\njoin(glue)</code></pre></div><dl><dt><a href="#g"><code>glue</code></a>
    <span class="badge inline optional">Optional</span></dt><dd><p>Put between items.</p></dd></dl>
    <div class="notecard note"><p><strong>Note:</strong> Holes are empty.</p></div></section></article></main>"""
    assert read(body).text.split("\n\n") == [
        "# join()",
        "## Syntax",
        "```\njoin()\njoin(glue)\n```",
        "`glue` Optional\n: Put between items.",
        "Note: Holes are empty.",
    ]


def test_tables_keep_each_value_with_its_name():
    assert manual(
        "<table><tr><th colspan=2>Bridge<tr><th>Opened<td>1932<tr><th>Of<td><ul><li>Steel<li>Stone</ul></table>"
        "<table><tr><th rowspan=2>Town<th colspan=2>People<tr><th>1990<th>2020<tr><td>Ayr<td>4<td>5</table>"
        "<table><tr><th>Task<th>Code<tr><td>Go<td><pre>a\nb</pre></table>"
    ) == [
        "Bridge",
        "- Opened: 1932\n- Of: Steel; Stone",
        "| Town | People 1990 | People 2020 |\n| --- | --- | --- |\n| Ayr | 4 | 5 |",
        *["Task", "Code", "Task: Go", "Code", "```\na\nb\n```"],
    ]


@pytest.mark.parametrize(
    ("head", "mark", "kept"),
    [
        ("", "comment", True),
        (json_ld(**{"@type": "DiscussionForumPosting"}), "comments", True),
        (json_ld(**{"@type": "NewsArticle"}), "comment", False),
    ],
)
def test_replies_are_read_in_a_thread_and_not_under_a_story(head, mark, kept):
    reply = f'<div class="{mark}"><p>Tighten the third bolt, and the rattle will stop at once.</p></div>'
    text = read(f"<main><article><div><p>{PROSE}<p>{PROSE}.</div></article>{reply}</main>", head).text
    assert ("third bolt" in text) == kept


@pytest.mark.parametrize(
    "body",
    [
        "<h1>Einen Moment</h1><p>Bitte halten Sie die Taste gedrückt.</p><div id=px-captcha></div>",
        "<main><h1>Making sure</h1><p>One moment.</p><script id=anubis_challenge>{}</script></main>",
        f"<div class=consent-page><p>{PROSE}</p><button>Accepter</button></div>",
        f"<div><h1>Before you go on</h1><p>{PROSE}</p><form action=//consent.example><button>Yes</form></div>",
    ],
)
def test_a_wall_is_no_source_unless_it_carries_the_text(body):
    with pytest.raises(WalledPageError):
        read(body)
    question = {"name": "When?", "acceptedAnswer": {"text": "<p>In <b>1932</b>.</p>"}}
    assert read(body, json_ld(mainEntity=[question])).text == "## When?\n\nIn 1932."


@pytest.mark.parametrize(
    "beside",
    [
        "<form><textarea></textarea><div class=g-recaptcha></div></form>",
        "<script src=/cdn-cgi/challenge-platform/scripts/jsd/main.js></script>",
        "<script src=/recaptcha/api.js?render=key></script>",
        "<div id=consent-box><p>We store cookies.</p><button>Fine</button></div>",
    ],
)
def test_a_short_page_beside_such_machinery_is_read(beside):
    assert "eight lanes" in read(f"<p>{PROSE}</p>{beside}").text


DATES = {"datePublished": "2003-04-05T00:00:00Z", "dateModified": "2025-01-02T00:00:00Z"}


@pytest.mark.parametrize(
    ("head", "body", "day"),
    [
        (json_ld(**DATES, **{"@type": "Article"}), "", "2025-01-02"),
        (json_ld(**DATES, **{"@type": "NewsArticle"}), "", "2003-04-05"),
        (
            "<meta name=date content=2020-01-01><meta property=og:updated_time content=2021-02-03>",
            "",
            "2021-02-03",
        ),
        ("", "<div class=footer>© 2001. Last updated on May 12, 2024. Found a bug?</div>", "2024-05-12"),
        ("<meta name=keywords content='war 2019-05-06'>", "<p>Since 2019-05-06.</p>", None),
    ],
)
def test_a_page_that_changes_has_the_date_of_its_last_change(head, body, day):
    assert read(f"<p>{PROSE}</p>{body}", head).published == day


KEYS = st.sampled_from(
    ["@graph", "@type", "text", "name", "headline", "comment", "dateModified", "mainEntity"]
)
LEAVES = (
    st.none() | st.integers() | st.sampled_from(["\ud800 2020", "\x00 2020-01-01", "</p>x", "9999-99-99"])
)


@given(
    st.recursive(
        LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=8
    )
)
def test_any_json_ld_gives_storable_text_or_a_reason(value):
    try:
        page = read("<div id=app></div>", f'<script type="application/ld+json">{json.dumps(value)}</script>')
    except AssistantError as error:
        assert error.code in ("page", "empty")
    else:
        assert b"\0" not in (page.title + page.text).encode()


def test_a_description_goes_on_after_its_example():
    page = (
        '<dl><dt>-p</dt><dd>Shows this:</dd></dl><div class="Bd-indent"><pre>63%</pre></div>'
        "<dl><dt></dt><dd>That is a share.</dd><dt>-q</dt><dd>Is quiet.</dd></dl>"
    )
    assert read(page).text.endswith(
        "-p\n: Shows this:\n\n  ```\n  63%\n  ```\n\n  That is a share.\n\n-q\n: Is quiet."
    )
