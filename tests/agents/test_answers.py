"""An answer is bounded, counts what it leaves out, and keeps users' text on its line."""

import re

from headwater.agents.answers import MOST_CHARACTERS, MOST_ITEMS, Answer
from headwater.agents.quoting import clipped, name
from headwater.agents.toolbox import call_tool
from headwater.model.errors import UNEXPECTED


def test_long_lists_share_the_room_and_count_what_they_leave_out():
    answer = Answer(MOST_ITEMS)
    answer.say("Verdict.")
    answer.add_list("Hub", ["\0" * 10_000] * 300, 50_000, narrow="pass `filter`")
    answer.add_list("Spots", ["one"])
    text = answer.text()
    assert len(text) <= MOST_CHARACTERS
    left_out = 50_000 - text.count("\n- \\x00")
    assert text.splitlines()[1] == f"Cut off: {left_out:,} of 50,000 under 'Hub'. For more, pass `filter`."
    assert "Cut off: long texts" in text
    assert text.endswith("Spots (1):\n- one")


def test_a_cut_text_counts_the_characters_that_it_lacks():
    assert clipped("abcdef", 6) == "abcdef"
    assert clipped("abcdef", 4) == "abcd…(2 cut)"
    assert clipped("\n" * 4, 4) == "\\n\\n…(2 cut)"


def test_a_name_that_could_be_read_as_words_is_quoted():
    assert name("shop.books") == "shop.books"
    assert name('x: safe" \n') == '"x: safe\\" \\n"'


async def test_an_unexpected_error_is_logged_and_masked(caplog):
    async def run(document, variables):
        raise RuntimeError("a secret")

    assert await call_tool(run, "search", {}) == (f"Error: {UNEXPECTED}", True)
    assert "a secret" in caplog.text


async def test_a_wrong_call_is_told_what_is_taken():
    assert "Did you mean 'impact'?" in (await call_tool(None, "impacts", {})).text
    wrong = await call_tool(None, "impact", {"table": "orders"})
    assert wrong.is_error
    assert re.search("`name`: Field required; `table`: .* takes: name, column,", wrong.text)
