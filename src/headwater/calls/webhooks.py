"""Listing webhooks and their deliveries, for the commands under `webhooks`."""

from headwater.calls.asking import reader_of
from headwater.model.webhooks.deliveries import Delivery, DeliveryStatus, webhook_named
from headwater.model.webhooks.specs import WebhookSpec
from headwater.remote.calls import served
from headwater.writing.writer import Writer


@served()
async def count_deliveries(writer: Writer) -> list[tuple[WebhookSpec, list[int]]]:
    """Each webhook, with the number of events that wait for it, and then that of its deliveries of each status."""
    found = []
    async with reader_of(writer) as reader:
        for webhook in await reader.webhooks.listed():
            counts = [await reader.webhooks.waiting_events(webhook.id)]
            for status in DeliveryStatus:
                counts.append((await reader.webhooks.deliveries(webhook, status, 0).count()).total)
            found.append((webhook.spec, counts))
    return found


@served()
async def list_deliveries(
    writer: Writer, name: str, status: DeliveryStatus | None, first: int
) -> tuple[list[Delivery], int]:
    """A webhook's newest deliveries, and how many there are in all."""
    async with reader_of(writer) as reader:
        listing = reader.webhooks.deliveries(
            webhook_named(name, await reader.webhooks.listed()), status, first
        )
        return list(await listing.page()), (await listing.count()).total
