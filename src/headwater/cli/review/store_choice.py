"""Whether a review goes on through a store. Looking for one never makes one."""

import asyncio
from collections.abc import Collection
from dataclasses import replace

from headwater.model.errors import HeadwaterError, NoStoreError, UnavailableError
from headwater.model.review.results import Review
from headwater.notices import notify
from headwater.public.review.reviewing import review_alone
from headwater.public.review.sides import Sides
from headwater.remote.client import url_in_environment
from headwater.settings import Settings


def review_as_asked(
    sides: Sides, settings: Settings, store: bool | None, principal: str | None, tags: Collection[str]
) -> Review:
    """Review through the store, or alone. `store` forces either, and `tags` are those that gates look for."""
    if store is False and principal is not None:
        raise HeadwaterError("--as names a principal of the store. Leave out either it or --no-store.")
    unused = set(tags).difference(*sides.tags.values())
    notices = []
    if store is not False:
        try:
            review, in_use = _through_store(sides, settings, principal, unused)
        except NoStoreError as error:
            if store or principal is not None:
                option = "--store" if store else "--as"
                raise NoStoreError(f"{error} Import lineage first, or leave out {option}.") from None
            notices = [f"{error} Only the files were reviewed."] if settings.database_url else []
        except UnavailableError as error:
            # Going on without it would let a gate pass that the store fails.
            raise UnavailableError(f"{error} With --no-store, only the files are reviewed.") from None
        else:
            _warn_of(unused - in_use)
            return review
    if unused and not sides.is_dbt:
        raise HeadwaterError(
            f"--fail-on takes {min(unused)!r} for a tag, but SQL has no tags without a store. "
            "Give `breaks` or `changes`, or name a store with HEADWATER_URL or HEADWATER_DATABASE_URL."
        )
    _warn_of(unused)
    review = review_alone(sides, settings)
    return replace(review, notices=(*review.notices, *notices))


def _through_store(
    sides: Sides, settings: Settings, principal: str | None, tags: Collection[str]
) -> tuple[Review, set[str]]:
    # Imported as late as can be, since the store's modules take longer to load than most reviews take.
    if not (url_in_environment() or settings.database_url or _has_embedded_store(settings)):
        raise NoStoreError(f"There is no store in {settings.home}, and HEADWATER_DATABASE_URL is not set.")
    from headwater.public.review.stored import review_in_store

    return asyncio.run(review_in_store(sides, settings, principal, tags))


def _has_embedded_store(settings: Settings) -> bool:
    home = settings.home.expanduser()
    try:
        if not home.is_dir():
            return False
        from headwater.store.embedded.layout import Layout

        return Layout(home).major() is not None
    except OSError as error:
        raise UnavailableError(f"Cannot look for a store in {home}: {error.strerror}.") from None


def _warn_of(unused_tags: Collection[str]) -> None:
    for tag in sorted(unused_tags):
        notify(f"No asset has the tag {tag!r}. Check its spelling.")
