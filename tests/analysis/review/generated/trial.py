"""Generates a project, changes it in several ways, and judges the review of each change."""

from collections import Counter
from dataclasses import dataclass, field

from tests.analysis.review.generated.judging import Truth, judge, review_of
from tests.analysis.review.generated.mutations import COSMETIC, mutated
from tests.analysis.review.generated.pieces import BASE, HEAD
from tests.analysis.review.generated.projects import MODEL, Projects, grow
from tests.analysis.review.generated.running import UnusableError
from tests.analysis.review.generated.shrinking import describe, shrink

CHANGES = 8
"""How many are tried on each project."""


@dataclass
class Tally:
    counts: Counter = field(default_factory=Counter)
    faults: list = field(default_factory=list)
    """The first of each change, with the SQL that shows it."""
    cases: list = field(default_factory=list)
    """The review and the truth of each change."""

    def summary(self):
        return "\n".join(f"{count:7,} {what}" for what, count in sorted(self.counts.items()) if count)


async def try_project(database, seed, tally, shrinks):
    """`shrinks` says of a fault whether to shrink it, which takes some seconds."""
    generator = Projects(seed)
    project = await grow(generator, database)
    before = await database.run(project.texts(BASE), project.rows)
    for number in range(CHANGES):
        with mutated(generator, project) as applied:
            is_cosmetic = set(applied) <= set(COSMETIC)
            try:
                truth = await _truth(database, project, before, is_cosmetic)
            except UnusableError:
                tally.counts["changes that could not be run"] += 1
                continue
            review = review_of(project)
            faults, counts = judge(review, truth)
            tally.cases.append((review, truth))
            tally.counts.update(counts + Counter(f"FAULT: {fault.kind}" for fault in faults))
            tally.counts.update(
                {"changes": 1, "changes, cosmetic": is_cosmetic, "changes with a fault": bool(faults)}
            )
            if faults:
                fault = (
                    await _shrunk(database, project, faults[0], is_cosmetic)
                    if shrinks(faults[0])
                    else faults[0]
                )
                title = f"Seed {seed}, change {number}: {fault.model} {fault.kind}."
                tally.faults.append(f"{title}\n{fault.detail}\n{describe(project)}")


async def _truth(database, project, before, is_cosmetic):
    base, head = project.texts(BASE), project.texts(HEAD)
    after = await database.run(head, project.rows)
    is_refused = await database.refuses_migrations(base, head)
    edited = {name for (stage, name), text in head.items() if stage == MODEL and text != base[stage, name]}
    return Truth(before, after, edited, is_cosmetic, project.declares_sources, is_refused)


async def _shrunk(database, project, fault, is_cosmetic):
    """Shrinks the project, and returns the fault as it then shows."""

    async def same_fault():
        try:
            before = await database.run(project.texts(BASE), project.rows)
            if not all(result.ran for result in before.values()):
                return None
            truth = await _truth(database, project, before, is_cosmetic)
        except UnusableError:
            return None
        # The review takes longest, so it is spared where the error is gone.
        if fault.sqlstate not in {result.error and result.error.sqlstate for result in truth.after.values()}:
            return None
        faults, _ = judge(review_of(project), truth)
        return next((new for new in faults if (new.kind, new.sqlstate) == (fault.kind, fault.sqlstate)), None)

    await shrink(project, same_fault)
    return await same_fault() or fault
