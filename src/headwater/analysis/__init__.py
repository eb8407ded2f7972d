"""Column lineage from SQL text, computed without a database.

A script comes in through `scripts.analyzer`, with a catalog of the tables that are already known.
`scripts.splitting` cuts it into pieces: its statements, and the conditions and assignments of procedural
code. `statements` analyses one piece at a time. It reads DDL straight from `tokens`, and has `parsing` turn a
query into a SQLGlot tree, in which `binding` resolves every name to the columns behind it.

The result is a list of `effects`, such as "define this table" or "write these columns". They are applied to
`binding.names`, so that the next piece sees what this one did. Where a routine ends, `routines` sums up what
it does with values, for its calls to apply. At the end `scripts.history` follows each table through its
renames and drops, and `scripts.reports` sees through temporary tables and variables to build the
`SqlAnalysis`: the statements, the problems, and the `Report` that an import stores.
"""

from headwater.analysis.pure_sqlglot import prefer_pure_sqlglot

prefer_pure_sqlglot()
