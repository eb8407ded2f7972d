"""Encoding a large JSON response a piece at a time, so that it is never whole in memory."""

import zlib
from collections.abc import Iterable, Iterator

from headwater.model.syncs.tables import Json
from headwater.store.db.database import dump_json

# A smaller response is encoded in one go, which is many times quicker.
STREAM_FROM_BYTES = 2**24
_PIECE_BYTES = 2**20


def json_pieces(value: Json) -> Iterator[bytes]:
    """Yield the bytes that `dump_json` gives for a value, in pieces."""
    piece, stack = bytearray(), [iter([value])]
    while stack:
        for part in stack[-1]:
            if isinstance(part, dict | list | tuple):
                stack.append(_parts(part))
                break
            piece += part if isinstance(part, bytes) else dump_json(part)
            if len(piece) >= _PIECE_BYTES:
                yield bytes(piece)
                piece.clear()
        else:
            stack.pop()
    yield bytes(piece)


def gzipped(pieces: Iterable[bytes]) -> Iterator[bytes]:
    stream = zlib.compressobj(1, wbits=16 + zlib.MAX_WBITS)
    yield from filter(None, map(stream.compress, pieces))
    yield stream.flush()


def _parts(container: Json) -> Iterator[Json]:
    """Yield a container's punctuation as bytes, and its members as they are."""
    if isinstance(container, dict):
        yield b"{"
        for place, (key, member) in enumerate(container.items()):
            yield b"%s%s:" % (b"," if place else b"", dump_json(key))
            yield member
        yield b"}"
    else:
        yield b"["
        for place, member in enumerate(container):
            if place:
                yield b","
            yield member
        yield b"]"
