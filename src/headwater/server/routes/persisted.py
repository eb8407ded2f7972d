"""Apollo's automatic persisted queries: a client sends a document once, and from then on its hash."""

from hashlib import sha256

from headwater.model.errors import HeadwaterError
from headwater.model.lru import LruCache
from headwater.model.syncs.tables import Json

# What an entry costs beyond its text, so that tiny documents are bounded too.
_OVERHEAD = 256


class UnknownHashError(HeadwaterError):
    code = "PERSISTED_QUERY_NOT_FOUND"

    def __init__(self) -> None:
        # Clients look for these very words, and answer them by sending the document.
        super().__init__("PersistedQueryNotFound")


class PersistedQueries:
    """The persisted documents of one process, by hash.

    Those used longest ago are dropped to make room, which costs their clients one more request.
    Both endpoints share them. Only the text is kept, which each endpoint checks against its own schema.
    """

    def __init__(self, capacity: int) -> None:
        self._documents: LruCache[bytes] = LruCache(capacity)

    def resolve(self, extension: Json, query: str | None) -> str:
        """The document that a `persistedQuery` extension names. A `query` that comes with it is stored first."""
        match extension:
            case {"version": 1, "sha256Hash": str(digest)}:
                return self._recall(digest.lower()) if query is None else self._keep(digest.lower(), query)
        raise HeadwaterError('`persistedQuery` is malformed. Send {"version": 1, "sha256Hash": "..."}.')

    def _recall(self, digest: str) -> str:
        if (document := self._documents.get(digest)) is None:
            raise UnknownHashError
        return document.decode()

    def _keep(self, digest: str, query: str) -> str:
        document = query.encode()
        if sha256(document).hexdigest() != digest:
            raise HeadwaterError("`sha256Hash` is not the SHA-256 of `query`. Hash the text that you send.")
        self._documents.put(digest, document, len(document) + _OVERHEAD)
        return query
