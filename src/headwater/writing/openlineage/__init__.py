"""Receiving OpenLineage events, and keeping the graph in line with them whatever their order.

An event first reaches `receiving`, which parses it, checks the sender's grants and puts it in a batch with the
events that arrive around the same time. `storing` saves the batch in one transaction, and skips events that it
already has.

Each event belongs to a reporter: its run, its job if it has no run, or itself if it describes a dataset.
`reporter_updates` adds up the facts in all of that reporter's events, and turns them into observations: dated
assertions such as "at 09:05 this table was made from those two". It does so with and without the new event, and
`storing` saves the difference, noting in a `ReplayScope` which assets are affected from what time.

Last, `replay` recomputes the columns, derivations and versions of those assets from their observations, from that
time on. So a late event leaves the same history as if it had arrived on time.
"""
