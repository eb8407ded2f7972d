"""The benchmarks that scripts/bench runs. docs/measurements.md holds their results."""

# By name on the command line. Each is the module of that name, with a `main(arguments)` of its own.
STANDALONE = {
    "files": "reading and checking a CSV file",
    "history": "the room that nightly snapshots take, and reading their history",
    "finding": "searching, filtering and sorting a million objects, and the cost of their index",
    "erasure": "erasing one object among many",
    "explorer": "the web app, on a large graph and a wide table",
    "impact": "impact, search and overviews in a large catalog",
    "query-history": "importing a generated query history of a million lines",
    "trust": "trust at the end of a layered warehouse",
    "query-log": "importing a generated log of SQL statements",
    "parsers": "column lineage, beside that of other SQL parsers",
    "dialects": "the share of real SQL that cannot be analysed, by dialect",
    "drops": "impact, beside what PostgreSQL needs when a column is dropped",
    "review": "reviewing a change to one model, beside importing all 1,000",
    "provenance": "the rows behind a value in TPC-H, checked, and timed beside the queries themselves",
    "costly-requests": "the costliest requests that the limits let in",
}
