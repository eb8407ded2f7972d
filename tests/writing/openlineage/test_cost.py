"""The work that an event causes, counted in statements and in rows read."""

from tests.writing.openlineage.events import STREAMING, copies, dataset, event, rows, send, symlinks


def run_events(number, source="a"):
    output = dataset(
        "b", f"kg from_{source}", columnLineage=copies(kg=f"{source}.g"), symlinks=symlinks("b2")
    )
    read = [source, dataset("hub", "x", version={"datasetVersion": "1"})]
    return [
        event("START", f"j#{number}", 3 * number, read),
        event("COMPLETE", f"j#{number}", 3 * number + 1, read, [output]),
        event("COMPLETE", f"k#{number}", 3 * number + 2, ["b2"], ["c"]),
        event("RUNNING", "flow#1", 3 * number + 2, ["c"], ["d"], jobType=STREAMING),
    ]


async def send_runs(hw, numbers):
    await send(hw, *(body for number in numbers for body in run_events(number)), together=True)


async def rows_read(hw):
    """The pool hands one caller the same connection each time, so its counts are the ones flushed."""
    await rows(hw, "SELECT pg_stat_force_next_flush()")
    counts = "SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0))::int FROM pg_stat_user_tables"
    return (await rows(hw, counts))[0][0]


async def test_a_batch_of_known_lineage_takes_as_many_statements_as_one_run(hw):
    counts = []
    for numbers in ([0, 1], [2], range(3, 100)):
        before = hw.writer.database.statements
        await send_runs(hw, numbers)
        counts.append(hw.writer.database.statements - before)
    assert counts[1] == counts[2] < counts[0]
    assert await rows(hw, "SELECT count(*) FROM version_derivation") == [(201,)]


async def test_old_runs_add_nothing_to_the_rows_that_a_new_one_reads(hw):
    async def cost(number, source):
        before = await rows_read(hw)
        await send(hw, *run_events(number), *run_events(number + 1, source), *run_events(number + 2))
        return await rows_read(hw) - before

    await send_runs(hw, range(5))
    early = await cost(5, "y")
    await send_runs(hw, range(10, 500))
    assert 0 < await cost(500, "z") < 1.5 * early
