"""Tuning Python for a process that answers many requests at once."""

import gc
import sys

from headwater.api.schema import build_schema

_SWITCH_SECONDS = 0.0005


def prepare_interpreter() -> None:
    """Build the GraphQL schema, then tune garbage collection and thread switching for the whole process."""
    build_schema()
    # Large answers make many short-lived objects, and each collection would walk them and the schema again.
    gc.freeze()
    gc.set_threshold(200_000, 20, 100)
    # A thread that parses or encodes hands the interpreter back to the event loop this soon.
    sys.setswitchinterval(_SWITCH_SECONDS)
