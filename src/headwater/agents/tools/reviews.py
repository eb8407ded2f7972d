"""Putting a GraphQL `Review` into an answer, for the tools `review` and `impact`."""

from collections import Counter

from headwater.agents.answers import Answer
from headwater.agents.arguments import FILTER_HINT, passes
from headwater.agents.quoting import clipped, label, name, names
from headwater.formats.review.wording import OUTCOMES
from headwater.model.review.results import Outcome
from headwater.model.syncs.tables import Json
from headwater.model.wording import plural

FRAGMENT = """fragment Review on Review {
  verdict restricted notices owners { name email }
  changes { dataset column kind before after }
  consequences { name: dataset kind namespace outcome columns reason file span { line } }
  newMarkings { marking dataset columns }
}"""
QUERIES_MAY_FAIL = "whether the statements of the query history run again. They may then fail."
_VERDICTS = {
    "BREAKS": "BREAKS: {} makes something fail.",
    "UNKNOWN": "COULD NOT TELL whether {} breaks anything.",
    "CHANGES": "CHANGES: {} breaks nothing that Headwater knows, but data may change.",
    "SAFE": "SAFE: {} breaks nothing that Headwater knows, and changes no other row or value.",
}


def verdict_line(verdict: str, change: str, review: Json) -> str:
    """Say a verdict about `change`, and count the outcomes behind it."""
    counts = Counter(found["outcome"] for found in review["consequences"])
    tally = [f"{words} {counts[outcome]:,}" for outcome, words in OUTCOMES.items() if counts[outcome]]
    tally += [f"hidden {review['restricted']:,}"] if review["restricted"] else []
    return _VERDICTS[verdict].format(change) + (f" Assets: {', '.join(tally)}." if tally else "")


def add_findings(answer: Answer, review: Json, title: str, home: str, filter_words: str | None) -> None:
    """Add a review's consequences under `title`, with all that limits them."""
    consequences = review["consequences"]
    if review["restricted"]:
        answer.hidden(f"{plural(review['restricted'], 'affected asset')}, which may break.")
    if unknown := sum(found["outcome"] == Outcome.UNKNOWN for found in consequences):
        answer.not_understood(f"what happens to {plural(unknown, 'asset')}. The list says why.")
    if review["newMarkings"]:
        answer.say(f"Marked data would reach {plural(len(review['newMarkings']), 'new place')}.")
    if review["notices"]:
        answer.note("read the notices below. They say what the verdict leaves out.")
    answer.add_list("Notices", review["notices"], share=0.5)
    lines = [_consequence(found, home) for found in consequences if passes(filter_words, found["name"])]
    answer.add_list(title, lines, narrow=FILTER_HINT)
    answer.add_list("New markings", list(map(_marking, review["newMarkings"])), share=0.5)


def _consequence(found: Json, home: str) -> str:
    columns = f" ({names(found['columns'], 5)})" if found["columns"] else ""
    line = f":{found['span']['line']}" if found["span"] else ""
    is_fault = found["outcome"] in (Outcome.BREAKS, Outcome.UNKNOWN)
    place = f" [{name(found['file'])}{line}]" if found["file"] and is_fault else ""
    return (
        f"{label(found, home)}: {OUTCOMES[found['outcome']]}{columns}. {clipped(found['reason'], 400)}{place}"
    )


def _marking(new: Json) -> str:
    columns = f" ({names(new['columns'])})" if new["columns"] else ""
    return f"{name(new['marking'])} reaches {name(new['dataset'])}{columns}"
