import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.core.errors import AssistantError
from assistant.formats.read import parse

URL = "https://news.example/2021/story"
PROSE = "The harbour bridge carries eight lanes of traffic, two railway lines and a cycle path. " * 4
FURNISHED = """<div class="cookie-banner"><p>We store cookies.</p></div><nav><a href="/menu">Menu</a></nav>
<div id="page"><div class="article-body">{}</div><div class="sidebar"><a href="/x">Most read</a></div></div>
<footer><p>All rights reserved.</p></footer>"""
LAYOUTS = pytest.mark.parametrize("layout", ["<article>{}</article>", FURNISHED], ids=["plain", "furnished"])


def read(body, head=""):
    return parse(f"<html><head>{head}</head><body>{body}</body></html>".encode(), URL, "text/html")


@LAYOUTS
def test_structure_is_kept_and_furniture_is_not(layout):
    page = read(
        layout.format(
            f"<h1>Bridge</h1><p>{PROSE}</p><h2>Facts</h2><p>See <a href='/plan#top'>the <b>plan</b></a>.</p>"
            "<table><tr><th>Part</th><th>Length</th></tr><tr><td>Arch</td><td>503 m</td></tr></table>"
            "<ol><li>Survey</li><li>Build</li></ol><pre><code>if x:\n    y()</code></pre>"
            "<p>It holds 6 × 10<sup>6</sup> rivets.</p>"
        )
    )
    assert page.text.split("\n\n") == [
        "# Bridge",
        PROSE.strip(),
        "## Facts",
        "See the plan.",
        "| Part | Length |\n| --- | --- |\n| Arch | 503 m |",
        "1. Survey\n2. Build",
        "```\nif x:\n    y()\n```",
        "It holds 6 × 10^6 rivets.",
    ]
    assert "https://news.example/plan" in page.links
    assert "https://news.example/menu" not in page.links


def test_merged_cells_repeat_so_that_each_row_stands_alone():
    page = read(
        "<table><tr><th colspan=3>Sales</th></tr><tr><th>Year<th>Shop<th>Sum</tr>"
        "<tr><td rowspan=2>2020<td>A|B<td>1</tr><tr><td>C<td>2<br>or 3</tr></table>"
    )
    assert page.text.startswith("Sales\n\n| Year | Shop | Sum |")
    assert page.text.endswith("| 2020 | A\\|B | 1 |\n| 2020 | C | 2 or 3 |")


@LAYOUTS
@pytest.mark.parametrize(
    "hidden",
    [
        "<p hidden>SECRET</p>",
        "<span aria-hidden='true'>SECRET</span>",
        "<p style='DISPLAY : none !important'>SECRET</p>",
        "<span style='visibility:hidden'>SECRET</span>",
        "<span style='font-size:0px'>SECRET</span>",
        "<span style='opacity:0'>SECRET</span>",
        "<span style='color:#fff'>SECRET</span>",
        "<p style='position:absolute;left:-9999px'>SECRET</p>",
        "<p style='height:0;overflow:hidden'>SECRET</p>",
        "<p class='a quiet'>SECRET</p>",
        "<span class='sr-only'>SECRET</span>",
        "<!-- SECRET -->",
        "<template><p>SECRET</p></template>",
        "<script>SECRET</script>",
        "\U000e0053\U000e0045",
    ],
)
def test_hidden_text_is_dropped(layout, hidden):
    text = read(
        layout.format(f"<p>{PROSE}</p>{hidden}<p>The end.</p>"), "<style>.quiet{display:none}</style>"
    ).text
    assert text == f"{PROSE.strip()}\n\nThe end."


def test_text_hidden_only_on_some_screens_is_kept():
    style = "<style>@media print { .a { display: none } }</style>"
    page = read(
        "<p class=a>One.</p><p class='hidden md:block'>Two.</p><p style='opacity:0.9'>Three.</p>", style
    )
    assert page.text == "One.\n\nTwo.\n\nThree."


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ('<meta property="article:published_time" content="2024-03-05T10:00:00Z">', "2024-03-05"),
        ('<script type="application/ld+json">{"datePublished": "March 5, 2024"}</script>', "2024-03-05"),
        ('<meta name="date" content="Tue, 05 Mar 2024 10:00:00 GMT">', "2024-03-05"),
        ('<meta name="date" content="03/05/2024">', None),
        ("", None),
    ],
)
def test_the_date_is_declared_and_never_guessed(head, expected):
    assert read("<p>Built on 1932-03-19.</p>", head).published == expected


def test_the_title_loses_the_site_name():
    assert read("<h1>Bridge</h1><p>Text.</p>", "<title>Bridge | Daily</title>").title == "Bridge"


@pytest.mark.parametrize(
    ("meta", "encoding", "text"),
    [
        ('<meta charset="Shift_JIS">', "cp932", "富士山の高さは①3776メートルです。"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=windows-1252">', "cp1252", "Höhe: 5 €"),
        ('<meta charset="iso-8859-1">', "utf-8", "Höhe"),
        ('<meta charset="rot13">', "cp1252", "Höhe"),
    ],
)
def test_a_charset_declared_only_in_the_page(meta, encoding, text):
    assert parse(f"{meta}<p>{text}</p>".encode(encoding), URL, "text/html").text == text


@pytest.mark.parametrize(
    "body", ["<div id=root></div>", "<div>Loading…</div>", "<p>Please enable JavaScript.</p>"]
)
def test_a_javascript_shell_is_an_error(body):
    with pytest.raises(AssistantError, match="without JavaScript"):
        read(f"{body}<noscript>Sorry</noscript><script src=app.js></script>", "<title>App</title>")


def test_a_page_too_big_for_the_extractor_keeps_its_last_paragraph():
    text = read("".join(f"<div><p>Paragraph {n}.</p></div>" for n in range(9000))).text
    assert text.count("Paragraph") == 9000


def test_malformed_tag_names_and_control_entities_are_survived():
    assert (
        read('<div><code><x"y>One&#27; <i hidden>no</i>two&#xffff;</x"y></code></div>').text.count("One two")
        == 1
    )


def test_deep_nesting_is_read_up_to_the_limit_and_refused_past_it():
    assert read("<div>" * 900 + "Deep.").text == "Deep."
    with pytest.raises(AssistantError, match="levels of nesting"):
        read("<div>" * 5000 + "Deep.")


TAGS = [
    "p",
    "div",
    "table",
    "tr",
    "td rowspan=2",
    "td colspan=0",
    "ul",
    "ol start=x",
    "li",
    "h1",
    "pre",
    "sup",
]
TAGS += ['x"y', "i hidden", "script"]
TAGS += [
    "a href=//[",
    "html hidden",
    "body",
    "nav",
    "article",
    "style",
    "title",
    "code",
    "br",
    "base href=//[",
]
PIECES = st.sampled_from([f"<{end}{tag}>" for tag in TAGS for end in ("", "/")] + ["&#27;", "&#1;", PROSE])


@given(st.lists(PIECES | st.text(max_size=5), max_size=30))
def test_tag_soup_gives_clean_text_or_a_reason(pieces):
    try:
        page = parse("".join(pieces).encode(), URL, "text/html")
    except AssistantError as error:
        assert error.code in ("empty", "unsupported")
    else:
        assert "\x1b" not in page.text + page.title
