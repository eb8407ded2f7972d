"""The comment for a pull request, as a Markdown parser reads it."""

import random
import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from headwater.formats.review.markdown import MAX_CHARACTERS, MAX_LINES, markdown
from headwater.model.catalog.names import dataset_name
from headwater.model.review.results import Change, ChangeKind, Outcome, Review
from headwater.model.wording import printable
from tests.formats.review.samples import AWKWARD, SHOP, everywhere, found

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def parsed(review):
    """Return the kinds of block, and the inline tokens."""
    blocks = PARSER.parse(markdown(review))
    return [block.type for block in blocks], [token for block in blocks for token in block.children or ()]


def check_stays_text(text):
    blocks, inline = parsed(everywhere(text))
    assert blocks == parsed(everywhere("plain"))[0]
    kinds = [token.type for token in inline if token.type not in ("text", "code_inline")]
    assert kinds == ["strong_open", "strong_close"]
    # GitHub looks for mentions, references, links and emoji in all text that is not code.
    prose = " ".join(token.content for token in inline if token.type == "text")
    assert re.fullmatch(r"[A-Za-z0-9 .,;:'()→…]*", prose)
    assert not re.search(r"\w[.:]\w|[0-9a-f]{7}", prose)
    return [token.content for token in inline if token.type == "code_inline"]


def test_the_verdict_comes_first_then_the_worst():
    assert markdown(SHOP).splitlines() == [
        "### Headwater review: BREAKS",
        "",
        "Something fails after this change. It affects 4 assets: 1 broken, 1 blocked, 2 whose values may change.",
        "",
        "#### Consequences",
        "",
        "- **Breaks:** `revenue` (`total`) at `sql/revenue.sql:3`. It reads `orders.total`, which is gone.",
        "- **Blocked:** `board`. It reads revenue, which breaks.",
        "- **Values may change:** `orders` (`tax`). It was edited.",
        "- **Values may change:** `taxes` (`due`). It reads `orders.tax`.",
        "",
        "#### Changes",
        "",
        "- `orders`: column `total` renamed to `amount`",
        "- `orders`: column `tax` computed in another way: `net * 0.19` → `net * 0.2`",
    ]


def test_hidden_assets_are_counted_and_not_called_safe():
    assert (
        markdown(Review()) == "### Headwater review: SAFE\n\nNothing breaks, and no row or value changes.\n"
    )
    hidden = markdown(Review(restricted=2))
    assert hidden.startswith("### Headwater review: UNKNOWN\n")
    assert "2 hidden assets" in hidden


@pytest.mark.parametrize("text", AWKWARD)
def test_users_text_stays_text(text):
    assert printable(text) in check_stays_text(text)


def test_random_punctuation_stays_text():
    draw = random.Random(1)
    for _ in range(150):
        check_stays_text("".join(draw.choices("```  \\*_[]()<>!#@&|:.,-~$'\nab1", k=draw.randrange(30))))


@pytest.mark.parametrize(
    "text", ["a", "x" * 2000, "\x1b" * 2000, "` a " * 500, "😀" * 500], ids=lambda t: t[:2]
)
def test_the_comment_is_short_at_any_size_and_counts_what_it_cut(text):
    comment = markdown(replace(everywhere(text, 10_000), restricted=10**9))
    assert len(comment) <= MAX_CHARACTERS
    assert len(comment.splitlines()) <= MAX_LINES
    sections = comment.split("#### ")[1:]
    assert len(sections) == 4
    for section in sections:
        *shown, rest = re.findall("^- .*", section, re.MULTILINE)
        assert shown
        assert rest.startswith(f"- … and {10_000 - len(shown):,} more")


def test_what_breaks_is_shown_before_anything_is_cut():
    harmless = [found(f"t{number}", Outcome.VALUES) for number in range(100)]
    comment = markdown(Review(consequences=(*harmless, found("x" * 2000, Outcome.BREAKS))))
    assert re.search(r"Consequences\n\n- \*\*Breaks:\*\* `x+…\(1,894 cut\)…x+`", comment)
    assert "- … and 76 more: 76 whose values may change." in comment


def test_long_expressions_are_shown_where_they_differ():
    before, after = (f"{'a + ' * 500}{end}{' + b' * 500}" for end in ("old", "new"))
    comment = markdown(Review((Change(dataset_name("t"), "c", ChangeKind.EXPRESSION, before, after),)))
    assert re.search(r"`…[a +]+old[b +]+…` → `…[a +]+new[b +]+…`", comment)
