import httpx
import pytest

from headwater.model.errors import DataError
from headwater.notices import collecting_notices
from headwater.sources.link_header import next_link

PAGE = httpx.URL("https://api.example/v1/orders?page=1")


def follow(*headers):
    return next_link(httpx.Headers([("Link", header) for header in headers]), PAGE)


@pytest.mark.parametrize(
    "headers",
    [
        ['<?page=2>; cursor="cGFnZTI="; rel="next"'],
        ["<orders?page=2>;REL=Next"],
        ['</v1/orders?page=2> ; crossorigin ; rel = "last next";'],
        ['<//api.example/v1/orders?page=2>; title="a, <b>; rel=\\"prev\\""; rel=next'],
        ['<x>; title="; rel=next", , <../v1/orders?page=2>; rel=next; rel=prev'],
        ["<x>; rel=prev", "", "<y>", "<?page=2>; title*=UTF-8'de'n%c3%a4chste; rel=next"],
        ['<x>; rel=next; anchor="/other", <?page=2>; rel=next; anchor=""'],
        ['<?page=2>; rel="http://www.iana.org/assignments/relation/next"'],
        ["https://api.example/v1/orders?page=2; rel='next'"],
    ],
)
def test_every_spelling_of_a_next_link_is_followed(headers):
    assert follow(*headers) == "https://api.example/v1/orders?page=2"


def test_a_target_may_hold_separators():
    assert follow("</a;id=1?sort=x;y,z>; rel=next") == "https://api.example/a;id=1?sort=x;y,z"


def test_other_links_end_the_pages():
    assert follow('<a>; rel="prev"; title="next"', "<b>; rel=next-archive; rev=next") is None
    with collecting_notices(lambda _: None) as notices:
        assert follow("<a>; rel=next; anchor=/other") is None
    assert "anchor" in notices[0]


@pytest.mark.parametrize(
    "header",
    ["<a; rel=next", '<a>; rel="next', "<a> rel=next", "<a>; rel=prev <b>; rel=next", "rel=next", "page 2"],
)
def test_a_header_that_cannot_be_read_is_an_error(header):
    with pytest.raises(DataError, match="Link header cannot be read"):
        follow(header)
