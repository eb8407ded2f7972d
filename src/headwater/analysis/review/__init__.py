"""Compares two sets of SQL, and finds what the difference does to each dataset.

`sides` binds the files of each side, with the same binder as an import, and only as far as the review asks.
`meanings` reduces a bound query to one digest for its rows and one for each column. Layout, comments and the names
of CTEs and aliases do not go into them, so equal digests stand for equal results. `logic` adds up the statements that
write one dataset. `comparing` starts at what was edited, has `differences` compare each dataset's two sides, and goes
on to its readers for as long as something differs. `changes` and `consequences` put the result into words.
"""
