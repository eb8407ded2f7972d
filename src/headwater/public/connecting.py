"""`connect`, which opens a `Store` on the database itself or through a server."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from headwater.calls.access import check_caller
from headwater.model.errors import HeadwaterError
from headwater.public.opening import open_writer
from headwater.public.store import Store
from headwater.remote.client import URL_VARIABLE, named_server
from headwater.settings import Settings, load_settings
from headwater.writing.syncs.background import interrupt_syncs
from headwater.writing.writer import Backend


@asynccontextmanager
async def connect(
    url: str | Settings | None = None,
    *,
    token: str | None = None,
    principal: str | None = None,
    settings: Settings | None = None,
) -> AsyncIterator[Store]:
    """Open the store, as in `async with headwater.connect() as store`.

    With a server's `url` it works through that server, under the grants of `token`. With `settings`, which may also
    come first, it opens their database, as the owner or under the grants of `principal`. With neither it reads the
    HEADWATER_ environment variables, and so opens the same store as the command.
    """
    if isinstance(url, Settings) and settings is None:
        url, settings = None, url
    if not (
        isinstance(settings, Settings | None) and all(isinstance(given, str | None) for given in (url, token))
    ):
        raise HeadwaterError(
            "`connect` takes a server's URL and token as text, or Settings(database_url=...)."
        )
    assert not isinstance(url, Settings)
    if settings and url is not None:
        raise HeadwaterError("`connect` takes a server's URL or settings. Leave one of them out.")
    async with AsyncExitStack() as stack:
        backend: Backend
        if server := None if settings else named_server(url, token, principal):
            backend = await stack.enter_async_context(server.opened())
            await check_caller(backend)
        elif token is not None:
            raise HeadwaterError(f"A token is for a server. Give its URL too, or set {URL_VARIABLE}.")
        else:
            settings = settings or load_settings()
            # Further processes would import the caller's script again, and so repeat what it does at the top level.
            settings = settings.model_copy(update={"sql_workers": settings.sql_workers or 1})
            backend = await stack.enter_async_context(open_writer(settings, principal))
            stack.push_async_callback(interrupt_syncs, backend.database)
        store = Store(backend)
        stack.callback(store._close)
        yield store
