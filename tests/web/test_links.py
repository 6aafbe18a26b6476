import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st
from yarl import URL

from assistant.web import links
from assistant.web.reply import Reply

BASE = URL("https://example.test/docs/a.html")


@pytest.mark.parametrize(
    ("address", "scope"),
    [
        ("https://www.Example.test", "example.test/"),
        ("https://example.test/3.11", "example.test/3.11/"),
        ("http://example.test:8080/docs/index.html?x=1", "example.test:8080/docs/"),
    ],
)
def test_an_address_stands_for_its_folder(address, scope):
    assert links.scope_of(URL(address)) == scope


@given(
    st.lists(st.sampled_from([*"/\\.?#@:a é\0[", "..", "%2e", "%2F", "//", "https:", "example.test", "docs"]))
)
def test_no_link_leaves_the_scope(pieces):
    for found in links.under("example.test/docs/", ["".join(pieces)], BASE):
        url = URL(found)
        assert url.host == "example.test"
        assert f"{url.path}/".startswith("/docs/")
        assert ".." not in url.path.split("/")


@given(st.integers(0, 200), st.binary(max_size=20), st.booleans())
def test_a_broken_listing_gives_only_what_it_names(cut, junk, packed):
    whole = b"<urlset><url><loc>a</loc></url><url><loc>b</loc><image><loc>c</loc></image></url></urlset>"
    data = (gzip.compress(whole, mtime=0) if packed else whole)[:cut] + junk
    assert links.in_sitemap(data) in [([], []), (["a"], []), (["a", "b"], [])]
    assert links.in_markdown(b"[A](a)\n\n" + junk)[0] == "a"


def test_a_page_s_links_follow_its_base():
    body = b'<base href="/docs/v2/"><a href="b">B</a><a rel="nofollow" href="edit">E</a><iframe src="c"></iframe>'
    found, _ = links.in_page(Reply(BASE, 200, {"Content-Type": "text/html"}, body), "example.test/docs/")
    assert found == ["https://example.test/docs/v2/b", "https://example.test/docs/v2/c"]
