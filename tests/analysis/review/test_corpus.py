"""Thirty changes to a small project, whose truth comes from running each. Scored as the corpus's README does."""

import json
import re
from collections import Counter

import pytest

from headwater.analysis.review.comparing import compare
from headwater.model.lineage.sql import Catalog, Script
from headwater.model.review.definitions import Definition
from headwater.model.review.results import Outcome, Verdict
from tests.corpus import corpus_path

pytestmark = pytest.mark.corpus

FORMS = {
    "views": "CREATE VIEW {name} AS\n{query}",
    "tables": "CREATE TABLE {name} AS\n{query}",
    "queries": "{query}",
}
ANY_VALUE = {Outcome.BREAKS, Outcome.BLOCKED, Outcome.UNKNOWN, Outcome.ROWS}


def side(models, form, seeds):
    files = {f"{name}.sql": form.format(name=name, query=query) for name, query in models.items() if query}
    if seeds:
        files["seeds.sql"] = "\n".join(
            f"CREATE TABLE {name} ({', '.join(map(' '.join, columns.items()))});"
            for name, columns in seeds.items()
        )
    return [Definition(path, Script(path, sql)) for path, sql in files.items()]


def unedited_downstream(models, edited):
    reached = set(edited)
    # The corpus lists each model after those that it reads.
    for name, query in models.items():
        if reached & set(re.findall(r"\w+", query)):
            reached.add(name)
    return reached - set(edited)


def score(models, case, review):
    """What each count of the truth gains from one case, and how much of that the review got."""
    said = {consequence.dataset: consequence.outcome for consequence in review.consequences}
    truth, counts = case["truth"], Counter()
    downstream = unedited_downstream(models, case["changes"])
    for name in downstream:
        if name not in truth:
            counts.update({"identical": 1, "identical, flagged": name in said})
        elif truth[name]["fails"]:
            counts.update({"failing": 1, "failing, named": said.get(name) == Outcome.BREAKS})
        elif not truth[name]["blocked"]:
            counts.update({"changed": 1, "changed, flagged": name in said})
    if any(model["fails"] or model["rows_differ"] or model["columns_differ"] for model in truth.values()):
        kind = "harmful"
    else:
        # In two cases, a column only comes or goes downstream. The README counts those as neither.
        kind = "neither" if downstream & set(truth) else "harmless"
    counts.update({kind: 1, f"{kind}, called safe": review.verdict == Verdict.SAFE})
    return counts


def misses(case, review):
    """What differs unlisted, and what is wrongly said to fail, in any model."""
    said = {consequence.dataset: consequence for consequence in review.consequences}
    for name, truth in case["truth"].items():
        columns = {*truth["columns_differ"], *truth["columns_added"], *truth["columns_removed"]}
        if name not in said:
            yield f"{name} is not flagged"
        elif said[name].outcome not in ANY_VALUE and truth["rows_differ"]:
            yield f"{name} has other rows"
        elif said[name].outcome not in ANY_VALUE:
            yield from (f"{name}.{column} is not listed" for column in columns - set(said[name].columns))
    for name, consequence in said.items():
        truth = case["truth"].get(name, {})
        if consequence.outcome in (Outcome.BREAKS, Outcome.BLOCKED) and not (
            truth.get("fails") or truth.get("blocked")
        ):
            yield f"{name} runs"


@pytest.mark.parametrize("declared", [True, False], ids=["seeds declared", "seeds unknown"])
@pytest.mark.parametrize("form", FORMS)
def test_reviews_name_what_fails_and_differs_and_little_else(form, declared):
    corpus = json.loads(corpus_path("changes/bike-hire.json").read_text())
    models, seeds = corpus["models"], corpus["seeds"] if declared else None
    counts, missed = Counter(), []
    for case in corpus["cases"]:
        base, head = side(models, FORMS[form], seeds), side(models | case["changes"], FORMS[form], seeds)
        review = compare(base, head, Catalog(), seconds=60).review
        missed += [f"{case['id']}: {miss}" for miss in misses(case, review)]
        if None not in case["changes"].values():
            counts.update(score(models, case, review))
    print(dict(sorted(counts.items())))

    assert [counts[of] for of in ("failing", "changed", "identical", "harmless", "harmful")] == [
        11,
        32,
        88,
        8,
        19,
    ]
    assert missed == []
    assert counts["failing, named"] >= 10
    assert counts["changed, flagged"] == 32
    assert counts["identical, flagged"] <= 15
    assert counts["harmless, called safe"] == 8
    assert counts["harmful, called safe"] == 0
