"""Reading the cells that a version's rows are filtered and sorted by."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta

from headwater.model.finding.questions import Operator
from headwater.model.finding.rows import MAX_SHAPES, PLAIN_NUMBER, RowFilter
from headwater.model.paging import Page, Window
from headwater.model.records import Row
from headwater.model.syncs.tables import PropertyType
from headwater.store.db.batches import Parameters, paged
from headwater.store.db.database import Sql
from headwater.store.syncs import rows

# A time's day in one zone is at most this far from its day in another.
_ZONES = timedelta(days=2)

# What a cell tells of its column's spelling lies in its marks, in a leading zero, and in which part is no month.
_NO_MONTH = "(1[3-9]|[23][0-9])[^0-9]"
_SHAPE = f"""translate(cell, '023456789', '111111111'), cell ~ '^[^0-9]*0',
    cell ~ '^[^0-9]*{_NO_MONTH}', cell ~ '^[^0-9]*[0-9]+[^0-9]+{_NO_MONTH}'"""


async def cells(
    sql: Sql, version_ids: Sequence[int], columns: Sequence[str], filters: Sequence[RowFilter], most: int
) -> list[Page[Row]]:
    """Up to `most` of each version's rows, with only these columns.

    Rows are left out where a filter plainly fails. The caller must still apply the filters to the others.
    """
    bind, window = Parameters([version_ids, 0, 0, most + 1]), Window(most)
    data = f"(SELECT jsonb_object_agg(name, r.data -> name) FROM unnest({bind(columns, 'text[]')}) name)"
    may_pass = [
        f"NOT coalesce({fails}, false)"
        for row_filter in filters
        for fails in _plainly_fails(bind, row_filter)
    ]
    records = await sql.fetch(rows.page_sql(data, " AND ".join(may_pass) or "true"), *bind)
    return paged(records, version_ids, lambda record: Row(*record[:4]), window)


async def samples(sql: Sql, version_ids: Sequence[int], column: str) -> list[Page[Row]]:
    """For each version, a row with only this column for each shape that its cells have. Their indexes are not kept."""
    window = Window(MAX_SHAPES)
    records = await sql.fetch(
        f"""SELECT sample[1]::integer AS line, sample[2]::jsonb, id FROM (
            SELECT *, row_number() OVER (PARTITION BY id) AS nth FROM (
                SELECT id, min(ARRAY[line::text, cell]) AS sample
                FROM ({rows.page_sql('(r.data -> $5::text)::text COLLATE "C"')}) r (version_id, index, line, cell, id)
                WHERE cell IS NOT NULL GROUP BY id, {_SHAPE}) s
        ) s WHERE nth <= {MAX_SHAPES + 1:d} ORDER BY line""",
        *(version_ids, 0, 0, None, column),
    )
    return paged(
        records, version_ids, lambda record: Row(record[2], 0, record[0], {column: record[1]}), window
    )


def _plainly_fails(bind: Parameters, row_filter: RowFilter) -> Iterator[str]:
    """Yield conditions on a row's `data` under which its cell fails the filter, however the column is spelled."""
    operands, data_type, column = (
        row_filter.condition.operands,
        row_filter.data_type,
        row_filter.condition.field,
    )

    def cell() -> str:
        return f'((data ->> {bind(column, "text")}) COLLATE "C")'

    def is_text() -> str:
        return f"jsonb_typeof(data -> {bind(column, 'text')}) = 'string'"

    if row_filter.needs_value:
        yield f"coalesce({cell()}, '') = ''"
    if operands.get(Operator.IS_NULL) and data_type is PropertyType.TEXT:
        yield f"{cell()} ~ '[!-~]'"
    if data_type is PropertyType.TEXT:
        if texts := row_filter.exact_values():
            yield f"{is_text()} AND {cell()} <> ALL ({bind(texts, 'text[]')})"
        for part in row_filter.test.parts:
            # Only ASCII is folded here as it is in Python.
            yield f"{is_text()} AND {cell()} !~ '[^ -~]' AND strpos(lower({cell()}), {bind(part, 'text')}) = 0"
    elif data_type in (PropertyType.NUMBER, PropertyType.INTEGER):
        for bound, beyond in zip(row_filter.span(), "<>", strict=True):
            if bound is not None:
                yield f"{_plain_number(cell)} {beyond} {bind(bound, 'numeric')}"
        if numbers := row_filter.exact_values():
            yield f"{_plain_number(cell)} <> ALL ({bind(numbers, 'numeric[]')})"
    elif data_type in (PropertyType.DATE, PropertyType.TIMESTAMP):
        for bound, beyond, margin in zip(row_filter.span(), "<>", (-_ZONES, _ZONES), strict=True):
            if bound is not None and date.min + _ZONES < date.fromisoformat(bound) < date.max - _ZONES:
                day = bind((date.fromisoformat(bound) + margin).isoformat(), "text")
                yield f"{cell()} ~ '^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}' AND left({cell()}, 10) {beyond} {day}"


def _plain_number(cell: Callable[[], str]) -> str:
    return f"CASE WHEN {cell()} ~ '^{PLAIN_NUMBER}$' THEN {cell()}::numeric END"
