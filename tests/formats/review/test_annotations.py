"""The workflow commands, read as GitHub's runner reads them."""

from collections import Counter
from urllib.parse import unquote

import pytest

from headwater.formats.review.annotations import annotations
from headwater.model.lineage.reports import Span
from headwater.model.review.results import Outcome, Review
from tests.formats.review.samples import AWKWARD, SHOP, everywhere, found


def commands(text):
    read = []
    for line in text.splitlines():
        nothing, command, message = line.split("::", 2)
        assert nothing == ""
        level, properties = command.split(" ", 1)
        pairs = (pair.split("=", 1) for pair in properties.split(","))
        read.append((level, {key: unquote(value) for key, value in pairs}, unquote(message)))
    return read


def test_a_break_is_an_error_at_its_place_in_the_repository():
    lines = annotations(SHOP, lambda file: f"data/{file}").splitlines()
    assert lines[0] == (
        "::error file=data/sql/revenue.sql,line=3,endLine=3,col=8,endColumn=12,title=revenue%3A breaks"
        "::revenue: breaks (total). It reads orders.total, which is gone."
    )
    assert [line.split()[0] for line in lines[1:]] == ["::error", "::warning", "::warning", "::notice"]
    assert lines[-1].startswith("::notice title=Headwater review%3A BREAKS::Something fails")


def test_a_place_is_given_only_as_far_as_github_takes_it():
    review = Review(consequences=(found("t", Outcome.ROWS, file="t.sql", span=Span(1, 5, 4, 2)),))
    assert set(commands(annotations(review))[0][1]) == {"file", "line", "endLine", "title"}
    assert set(commands(annotations(review, lambda _: None))[0][1]) == {"title"}


def test_the_worst_get_the_room_and_the_rest_are_counted():
    many = tuple(found(f"t{number}", outcome) for outcome in reversed(Outcome) for number in range(12))
    read = commands(annotations(Review(consequences=many)))
    assert Counter(level for level, _, _ in read) == {"error": 10, "warning": 10, "notice": 10}
    outcomes = [properties["title"].split(": ")[1] for _, properties, _ in read]
    assert outcomes == ["breaks"] * 10 + ["could not tell"] * 10 + ["columns change"] * 9 + ["BREAKS"]
    assert "no room for 43 more findings" in read[-1][2]


def test_separators_in_a_file_name_come_back_as_they_were():
    name = "a,b: 100%0A::c.sql"
    _, properties, message = commands(annotations(everywhere(name)))[0]
    assert properties["file"] == name
    assert message.endswith(name)


@pytest.mark.parametrize("text", [*AWKWARD, pytest.param("\0" * 9000, id="long")])
def test_users_text_adds_no_command_and_fits_a_message(text):
    written = annotations(everywhere(text, 7))
    read = commands(written)
    assert [level for level, _, _ in read] == ["error"] * 7 + ["warning"] * 7 + ["notice"]
    assert max(len(message) for _, _, message in read) <= 4096
    assert "##[" not in written
