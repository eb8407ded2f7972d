"""The rows behind a property, a row or a key, for one viewer."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property, partial
from itertools import count
from typing import NamedTuple

from headwater.model.errors import HeadwaterError, LimitError, NotFoundError, suggest
from headwater.model.finding.orders import Place
from headwater.model.objects.values import Decision, SourceKind
from headwater.model.paging import Count, Page
from headwater.model.provenance.answers import InputRows, Question, RowProvenance
from headwater.model.provenance.keys import checked_key
from headwater.model.provenance.replays import Replay, place_of, row_id_of
from headwater.model.records import PRESENT, Asset, Row, Version
from headwater.model.syncs.tables import Json
from headwater.reading.batching import batched
from headwater.reading.finding.placed import placed_listing
from headwater.reading.loader_group import Listing, LoaderGroup
from headwater.reading.provenance.lineage import Lineage
from headwater.reading.provenance.replaying import Replayer
from headwater.reading.provenance.selects import Reach, Selects, add_selects, write_selects
from headwater.reading.provenance.traces import Tracer
from headwater.store.provenance import cells
from headwater.store.syncs import rows

# A replay gives the snapshot up, so it lets the request's other loads go first. A review waits in the same way,
# and one of the two has to give in.
_MOST_WAITS = 30
_NO_ROW = {
    SourceKind.EDIT: "An edit set this value, so no rows are behind it.",
    SourceKind.IDENTITY: "This is the object's key. Ask about another property, or about the row.",
    SourceKind.TELEMETRY: "This point was posted, so no rows are behind it.",
}
_NEEDS_CLEARANCE = "The column {} needs a clearance which you lack."


class _SelectsFor(NamedTuple):
    question: Question
    reach: Reach


def _unavailable(reason: str, restricted: int = 0) -> RowProvenance:
    return RowProvenance(Replay.UNAVAILABLE, reason, restricted=restricted)


class Provenance(LoaderGroup):
    _asked = 0

    @cached_property
    def _replayer(self) -> Replayer:
        return Replayer(self.reader.database, self.reader.settings)

    async def of_value(self, decision: Decision, roots: bool) -> RowProvenance:
        source, column = decision.winner.source, decision.winner.column
        if source.version_id is None or column is None:
            return _unavailable(_NO_ROW.get(source.kind, _NO_ROW[SourceKind.IDENTITY]))
        version = await self.reader.explanations.version(source)
        if version is None:
            return _unavailable("The value comes from a dataset that is hidden from you.", restricted=1)
        row_id = row_id_of(*(source.point_row or (source.stored_in or version.id, source.row_index or 0)))
        if (row := await self._row((version.base_id or 0, row_id))) is None:
            return _unavailable("The row that gave this value was pruned.")
        return await self.of_row(row, column, roots, source.as_of, row_id)

    async def of_row(
        self,
        row: Row,
        column: str | None,
        roots: bool,
        as_of: datetime = PRESENT,
        row_id: int | None = None,
        key: tuple[str, ...] = (),
    ) -> RowProvenance:
        """`row_id` is given where the row itself is to be listed if its dataset is a source."""
        version = await self.reader.versions.by_id(row.version_id)
        if version is None:
            return _unavailable("The row is of a dataset that is hidden from you.", restricted=1)
        names = [field.name for field in version.schema]
        hidden = await self.reader.versions.hidden_cells(version)
        column = column if column is None else _column_named(column, names)
        if column in hidden:
            return _unavailable(_NEEDS_CLEARANCE.format(column))
        seen = {name: row.data.get(name) for name in names if name not in hidden}
        if not seen:
            return _unavailable("Every cell of this row needs a clearance which you lack.")
        answer = await self._ask(
            Question(version.dataset_id, version.id, seen, column, roots, as_of, row_id, key)
        )
        answer.stored = seen if column is None else seen[column]
        return answer

    async def of_key(self, dataset: Asset, key: Json, column: str | None, roots: bool) -> RowProvenance:
        """Trace the row that has a key, in the latest version if Headwater holds its rows, or else where it is kept."""
        latest, known = (
            self.reader.versions.numbered((dataset.id, None)),
            self.reader.columns.of_dataset(dataset.id, PRESENT),
        )
        version, columns = await latest, await known
        if version and version.base_id:
            names = [field.name for field in version.schema]
            hidden = await self.reader.versions.hidden_cells(version)
        else:
            version, names = None, [found.name for found in columns]
            hidden = {found.name for found in columns if not self.viewer.cleared(found.markings)}
        sought = {_column_named(name, names): cell for name, cell in checked_key(key).items()}
        column = column if column is None else _column_named(column, names)
        if marked := hidden.intersection([*sought, column]):
            return _unavailable(_NEEDS_CLEARANCE.format(min(marked)))
        if version is None:
            return await self._ask(Question(dataset.id, None, sought, column, roots, key=tuple(sought)))
        rows_with = partial(self._rows_with, tuple(sought.values()), version, tuple(sought))
        row_ids = await rows_with(False) or await rows_with(True)
        if len(row_ids) > 1 and not hidden.union(sought).issuperset(names):
            raise HeadwaterError(f"Several rows of {dataset.name} have this key. Add a column to it.")
        row = await self._row((version.base_id or 0, row_ids[0])) if row_ids else None
        if row is None:
            raise NotFoundError(f"No row of {dataset.name} has this key. Write its cells as they are stored.")
        return await self.of_row(row, column, roots, key=tuple(sought))

    def listed(self, inputs: InputRows, first: int, after: str | None) -> Listing[Row]:
        window, row_ids, version = self.window(first, after, int), inputs.row_ids, inputs.version

        async def page() -> Page[tuple[Row, Place]]:
            start = bisect_right(row_ids, window.after[0]) if window.after else 0
            wanted = row_ids[start : start + window.first]
            loads = {row_id: self._row((version.base_id or 0, row_id)) for row_id in wanted if version}
            found: list[tuple[Row, Place]] = [
                (row, (row_id,)) for row_id, load in loads.items() if (row := await load)
            ]
            listed = Page(found, window)
            listed.more = start + window.first < len(row_ids)
            return listed

        async def total() -> Count:
            return Count(len(row_ids))

        return placed_listing(window, (), page, total)

    async def select_of(self, inputs: InputRows) -> str | None:
        if not inputs.held:
            return inputs.sql
        selects = await self._when_alone(_SelectsFor(inputs.question, Reach(tables=True, stops=inputs.stops)))
        assert isinstance(selects, Selects)
        alike = [
            own.sql
            for own in selects.inputs
            if (own.dataset.id, own.role) == (inputs.dataset.id, inputs.role)
        ]
        return alike[0] if len(alike) == 1 else None

    @batched
    async def _row(self, keys: list[tuple[int, int]]) -> Sequence[Row | None]:
        """Load a row by its id, with the place that it has after the snapshot whose id comes first."""
        places = [(base_id, *place_of(row_id)) for base_id, row_id in keys]
        carried = [place for place in places if place[1] < place[0]]
        indexes = dict(
            zip(carried, await rows.carried_indexes(self.sql, carried) if carried else (), strict=True)
        )
        own = [(place[0], indexes[place]) if place in indexes else place[1:] for place in places]
        return await rows.by_places(
            self.sql, [(version_id, -1 if index is None else index) for version_id, index in own]
        )

    @batched
    async def _rows_with(
        self, keys: list[tuple[Json, ...]], version: Version, names: tuple[str, ...], as_numbers: bool
    ) -> Sequence[list[int]]:
        return await cells.ids_with(self.sql, version, names, keys, as_numbers=as_numbers)

    async def _ask(self, question: Question) -> RowProvenance:
        self.viewer.refuse_shared_link()
        self._asked += 1
        if self._asked > (most := self.reader.settings.max_page_size):
            raise LimitError(
                f"One request may ask for the rows behind {most:,} values. "
                "Ask for fewer, or raise HEADWATER_MAX_PAGE_SIZE."
            )
        answer = await self._when_alone(question)
        assert isinstance(answer, RowProvenance)
        return answer

    async def _when_alone(self, asked: Question | _SelectsFor) -> RowProvenance | Selects:
        attempts = count()
        while (answer := await self._answers((asked, next(attempts)))) is None:
            pass
        return answer

    @batched
    async def _answers(
        self, keys: list[tuple[Question | _SelectsFor, int]]
    ) -> Sequence[RowProvenance | Selects | None]:
        if self.scheduler.round_size > 1 and max(attempt for _, attempt in keys) < _MOST_WAITS:
            return [None] * len(keys)
        by_time: dict[datetime, list[Question | _SelectsFor]] = defaultdict(list)
        for asked in dict.fromkeys(asked for asked, _ in keys):
            by_time[(asked if isinstance(asked, Question) else asked.question).as_of].append(asked)
        answers: dict[Question | _SelectsFor, RowProvenance | Selects] = {}
        for as_of, group in by_time.items():
            database = self.reader.database
            answers |= await self._answer_all(
                Lineage(self.sql, self.viewer, as_of, database.url + database.schema), group
            )
        return [answers[asked] for asked, _ in keys]

    async def _answer_all(
        self, lineage: Lineage, group: list[Question | _SelectsFor]
    ) -> dict[Question | _SelectsFor, RowProvenance | Selects]:
        questions = [asked for asked in group if isinstance(asked, Question)]
        found = await Tracer(self.sql, lineage, self._replayer).follow(questions)
        answers = {findings.question: findings.answer(lineage) for findings in found}
        # Where the replay did not get through, SELECTs can still find the rows at their source.
        unfinished = [findings for findings in found if findings.needs_selects]
        wanted = [_SelectsFor(findings.question, Reach(findings.question.roots)) for findings in unfinished]
        wanted += (asked for asked in group if isinstance(asked, _SelectsFor))
        memory = self.reader.settings.sql_memory_bytes
        written = await write_selects(self.sql, lineage, wanted, memory) if wanted else []
        for findings, selects in zip(unfinished, written, strict=False):
            add_selects(answers[findings.question], findings, selects)
        return dict([*answers.items(), *zip(wanted, written, strict=True)])


def _column_named(name: str, names: Sequence[str]) -> str:
    alike = [known for known in names if known.casefold() == name.casefold()]
    if name not in alike and len(alike) != 1:
        raise NotFoundError(f"The dataset has no column {name!r}. {suggest(name, names)}")
    return name if name in alike else alike[0]
