"""Reviews for the tests of the formats."""

from headwater.model.catalog.names import AssetKind, AssetName, dataset_name
from headwater.model.lineage.reports import Span
from headwater.model.review.results import Change, ChangeKind, Consequence, NewMarking, Outcome, Review

AWKWARD = [
    "@octocat",
    "#12",
    "GH-12",
    "deadbeefcafe",
    "a|b\\|c",
    "`",
    "`a`` b```",
    "`" * 100,
    " spaced ",
    "**bold** _it_ ~~no~~",
    "[x](https://example.com) ![y](z)",
    "www.example.com me@example.com",
    "<img src=x> </code> <!--",
    "&amp; $x$ :tada: \\",
    "one\n\n# two\r- [ ] three",
    "\x1b[2J\x9b\u202e\u2028\x85\0",
    "::error::x ##[error]y 100%0A, z",
    "1. südhang 表",
]


def found(name, outcome, via=None, reason="", columns=(), **fields):
    return Consequence(dataset_name(name), outcome, columns, reason, via=via and dataset_name(via), **fields)


def everywhere(text, times=1):
    """A review that has the text in every place that can hold a user's."""
    subject = AssetName(AssetKind.DASHBOARD, "bi", text)
    span = Span(1, 1, 1, 1)
    return Review(
        changes=(Change(dataset_name(text), text, ChangeKind.EXPRESSION, text, f"{text}.", text, span),)
        * times,
        consequences=(Consequence(subject, Outcome.BREAKS, (text,) * 20, text, text, span),) * times,
        new_markings=(NewMarking(text, subject, (text,) * 20),) * times,
        notices=(text,) * times,
    )


SHOP = Review(
    changes=(
        Change(dataset_name("orders"), "total", ChangeKind.RENAME, "total", "amount", "sql/orders.sql"),
        Change(dataset_name("orders"), "tax", ChangeKind.EXPRESSION, "net * 0.19", "net *\n    0.2"),
    ),
    consequences=(
        found(
            "revenue",
            Outcome.BREAKS,
            "orders",
            "It reads orders.total, which is gone.",
            ("total",),
            file="sql/revenue.sql",
            span=Span(3, 8, 3, 12),
        ),
        found("board", Outcome.BLOCKED, "revenue", "It reads revenue, which breaks."),
        found("orders", Outcome.VALUES, None, "It was edited.", ("tax",), is_edited=True),
        found("taxes", Outcome.VALUES, "orders", "It reads orders.tax.", ("due",)),
    ),
)
