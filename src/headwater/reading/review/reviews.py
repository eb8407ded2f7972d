"""Reviewing a change for one viewer, with all that the store holds beyond it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import NamedTuple, TypeVar

from headwater.analysis.dialects import check_dialect
from headwater.analysis.review.comparing import compare
from headwater.analysis.scripts.isolated import FOR_READS, run_analysis
from headwater.analysis.type_names import is_built_in
from headwater.model.catalog.names import (
    DEFAULT_NAMESPACE,
    MAX_NAMESPACE_BYTES,
    check_name,
    dataset_name,
)
from headwater.model.errors import HeadwaterError, LimitError
from headwater.model.lineage.sql import Catalog, Script
from headwater.model.passwords import name_without_password
from headwater.model.records import Column
from headwater.model.review.definitions import Definition
from headwater.model.review.results import ChangeKind, Review
from headwater.model.review.suppositions import check_supposition, supposed
from headwater.reading.batching import batched
from headwater.reading.loader_group import LoaderGroup
from headwater.reading.review.following import Followed, Proposal, affected_by, follow
from headwater.reading.review.hiding import keeps_to_grants, sealed, unsealed
from headwater.reading.review.readers import with_owners, with_reads
from headwater.reading.review.starts import Starts, project_texts
from headwater.reading.review.surroundings import Fetched, Start, fetch_surroundings
from headwater.store.catalog import asset_writes
from headwater.store.lineage import routines
from headwater.store.review import assets

T = TypeVar("T")

# A change can leave the project, come back into it, and leave it again where the store has no edge.
_MAX_WALKS = 5

_UNKNOWN_ORIGIN = (
    "No script that you may read was imported under this origin, so all of the SQL counts as new."
)
_PARTIAL_COLUMNS = "Only the columns that others mention are known of this dataset. Import its definition."
_UNKNOWN_TYPE = "{!r} is not a type that is known here. Unless the database has it, the change itself fails."
_TOO_FAR = "Not all that lies downstream was looked at: {}"


@dataclass(frozen=True, slots=True, eq=False)
class _Sides:
    base: Sequence[Definition]
    head: Sequence[Definition]
    namespace: str


class _Supposition(NamedTuple):
    asset_id: int
    column: str
    kind: ChangeKind
    to: str | None


class Reviews(LoaderGroup):
    _asked = 0

    async def of_change(
        self, base: Sequence[Definition], head: Sequence[Definition], namespace: str
    ) -> Review:
        """Review the change from `base` to `head`, and go on to all that the store holds beyond them."""
        self._admit()
        check_name(namespace, "namespace", MAX_NAMESPACE_BYTES)
        return await self._answer(_Sides(base, head, name_without_password(namespace)))

    async def of_sql(self, sql: str, origin: str, dialect: str | None, namespace: str | None) -> Review:
        """Review a script against what its origin last said. One that the viewer may not read is unknown."""
        self.viewer.refuse_shared_link()
        check_name(origin, "script's origin")
        check_dialect(dialect)
        stored = await self.reader.scripts.stored(origin)
        if stored is None:
            head = [Definition(origin, Script(origin, sql, dialect))]
            review = await self.of_change([], head, namespace or DEFAULT_NAMESPACE)
            return replace(review, notices=(_UNKNOWN_ORIGIN, *review.notices))
        old = stored.script
        new = replace(old, sql=sql, dialect=dialect or old.dialect)
        return await self.of_change(
            [Definition(origin, old)], [Definition(origin, new)], namespace or stored.namespace
        )

    async def what_if(self, column: Column, kind: ChangeKind, to: str | None) -> Review:
        """Review one change to a stored column."""
        self._admit()
        check_supposition(kind, to)
        return await self._answer(_Supposition(column.asset_id, column.name, kind, to))

    def _admit(self) -> None:
        self.viewer.refuse_shared_link()
        self._asked += 1
        if self._asked > (most := self.reader.settings.max_page_size):
            raise LimitError(
                f"One request may ask for {most:,} reviews. Ask for fewer, or raise HEADWATER_MAX_PAGE_SIZE."
            )

    async def _answer(self, question: _Sides | _Supposition) -> Review:
        attempts = count()
        while (answer := await self._when_alone((question, next(attempts)))) is None:
            pass
        if isinstance(answer, list):
            raise answer[0]
        return answer

    @batched
    async def _when_alone(
        self, keys: list[tuple[_Sides | _Supposition, int]]
    ) -> Sequence[Review | list[HeadwaterError] | None]:
        """Answer all of a request's reviews, or none while it has other loads.

        Analysis gives the snapshot up. So it waits until the other fields have had their one consistent view.
        """
        if self.scheduler.round_size > 1:
            return [None] * len(keys)
        questions = dict.fromkeys(question for question, _ in keys)
        if self._asked > self.reader.settings.max_page_size:
            self._admit()
        answers = await self._suppose([asked for asked in questions if isinstance(asked, _Supposition)])
        reviews = {asked: await self._compare(asked) for asked in questions if isinstance(asked, _Sides)}
        # What was loaded is of an older snapshot than what the reviews' assets will load.
        self.scheduler.loaders.clear()
        return [reviews[asked] if isinstance(asked, _Sides) else answers[asked] for asked, _ in keys]

    async def _analyse(self, analysis: Callable[[], T]) -> T:
        await self.sql.pause()
        return await run_analysis(FOR_READS, analysis, self.reader.settings.sql_memory_bytes)

    async def _suppose(
        self, asked: Sequence[_Supposition]
    ) -> dict[_Supposition, Review | list[HeadwaterError]]:
        answers: dict[_Supposition, Review | list[HeadwaterError]] = {}
        described = await assets.described(self.sql, {own.asset_id for own in asked}) if asked else {}
        by_namespace: dict[str, dict[_Supposition, Proposal]] = defaultdict(dict)
        for own in asked:
            dataset = described[own.asset_id]
            name = dataset.asset.identity
            try:
                base, head, change = supposed(name, list(dataset.columns.values()), *own[1:])
            except HeadwaterError as error:
                answers[own] = [error]
                continue
            notices = [] if dataset.columns_known else [_PARTIAL_COLUMNS]
            in_use = {column.data_type for column in dataset.columns.values()}
            if own.kind is ChangeKind.RETYPE and own.to and own.to not in in_use and not is_built_in(own.to):
                notices.append(_UNKNOWN_TYPE.format(own.to))
            within = Review((change,), notices=tuple(notices))
            by_namespace[name.namespace][own] = Proposal([base], [head], within, name)
        for namespace, proposals in by_namespace.items():
            found = {own.asset_id: described[own.asset_id].asset.identity for own in proposals}
            starts = Starts(self.sql, self.viewer, Start(namespace, found))
            answers.update(zip(proposals, await self._follow(list(proposals.values()), starts), strict=True))
        return answers

    async def _compare(self, sides: _Sides) -> Review:
        base, head, namespace = sides.base, sides.head, sides.namespace
        texts = project_texts([*base, *head])
        seen = await routines.catalog(self.sql, namespace, texts, self.viewer)
        within = (
            await self._analyse(partial(compare, base, head, seen, self.reader.settings.sql_seconds))
        ).review
        if not affected_by(within):
            return within
        read = await asset_writes.find(self.sql, [dataset_name(name, namespace) for name in seen.datasets])
        start = Start(namespace, {}, (), texts, [asset.id for asset in read.values()])
        starts = Starts(self.sql, self.viewer, start)
        await starts.add(affected_by(within), within)
        (review,) = await self._follow([Proposal(base, head, within)], starts, seen)
        return starts.noted(review)

    async def _follow(
        self, proposals: Sequence[Proposal], starts: Starts, seen: Catalog | None = None
    ) -> list[Review]:
        """Follow changes through the store. `seen` is the viewer's catalog, if they hold the viewer's own SQL."""
        settings = self.reader.settings
        seconds, limit = settings.sql_seconds, settings.max_lineage_nodes
        why: str | None = (
            "the change keeps coming back into the project. Import the project, and review again."
        )
        for _ in range(_MAX_WALKS):
            fetched = await fetch_surroundings(self.sql, self.viewer, starts.start, limit)
            around = fetched.around
            if seen and not self.viewer.admin:
                sides = [side for own in proposals for side in (own.base, own.head)]
                if not await self._analyse(
                    partial(keeps_to_grants, sides, self.viewer, seen, around.catalog, seconds)
                ):
                    around = sealed(around, seen)
            try:
                results = await self._analyse(
                    partial(follow, proposals, around, seconds, settings.max_response_objects)
                )
            except LimitError as error:
                results = [Followed(own.within, frozenset()) for own in proposals]
                why = f"{str(error)[0].lower()}{str(error)[1:]}"
                break
            if fetched.is_cut:
                why = f"more than {limit:,} assets do. Raise HEADWATER_MAX_LINEAGE_NODES."
                break
            beyond = {unsealed(name) for result in results for name in result.reached} - fetched.around.walked
            known = starts.include({name: fetched.assets[name] for name in beyond if name in fetched.assets})
            if not (await starts.add(beyond, proposals[0].within) or known):
                why = None
                break
        reviews = [
            _finished(own, result.review, fetched, why)
            for own, result in zip(proposals, results, strict=True)
        ]
        visible = {name: asset for name, asset in fetched.assets.items() if name not in fetched.around.hidden}
        return await with_reads(self.sql, await with_owners(self.sql, reviews), visible)


def _finished(proposal: Proposal, review: Review, fetched: Fetched, why: str | None) -> Review:
    """Add the stored assets to a review and, if there is a reason `why` it stopped early, an UNKNOWN."""
    if why:
        review = review.with_unknown(min(affected_by(proposal.within)), _TOO_FAR.format(why))
    hidden = fetched.around.hidden
    return replace(
        review,
        consequences=tuple(
            replace(found, asset=None if found.subject in hidden else fetched.assets.get(found.subject))
            for found in review.consequences
        ),
        notices=tuple(proposal.within.notices),
    )
