"""Sending deliveries. An attempt is a lease, a request with no transaction open, and a record of how it went."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from headwater.model.catalog.names import is_storable
from headwater.model.errors import HeadwaterError, NotFoundError
from headwater.model.webhooks.deliveries import Delivery, Outcome, Webhook, retry_delay, webhook_named
from headwater.model.webhooks.messages import TEST, trial_message
from headwater.remote.calls import served
from headwater.sources.webhooks.posting import post
from headwater.store.webhooks import deliveries, webhooks
from headwater.writing.writer import Writer, retried

# How far a lease outlasts the receiver's time to answer, so that the sender can record the outcome.
_LEASE_MARGIN_SECONDS = 15


async def send_next(writer: Writer, webhook_id: int) -> Delivery | None:
    """Make one attempt at a webhook's next due delivery, and return it as it then stands. None if none is due."""
    writer.viewer.require_admin("send webhooks")
    async with writer.database.transaction() as tx:
        # Read for each attempt, so that a long queue follows a change of the definition.
        webhook = next((webhook for webhook in await webhooks.load(tx) if webhook.id == webhook_id), None)
        leased = webhook and await deliveries.lease(tx, webhook_id, _lease_length(webhook))
    return await _attempt(writer, webhook, leased) if webhook and leased else None


@served(writes=True)
async def send_test(writer: Writer, name: str) -> Delivery:
    """Send a test message from this process, once, and return its delivery."""
    writer.viewer.require_admin("test a webhook")
    message = trial_message(datetime.now(UTC))
    async with writer.database.transaction() as tx:
        webhook = webhook_named(name, await webhooks.load(tx))
        await deliveries.add(tx, webhook.id, [message])
        leased = await deliveries.lease(tx, webhook.id, _lease_length(webhook), message["id"])
    if leased is None:
        raise NotFoundError(f"The webhook {name!r} has just been deleted. Define it again.")
    return await _attempt(writer, webhook, leased)


@served(writes=True)
@retried
async def send_again(writer: Writer, message_id: str) -> Delivery:
    """Queue a delivery that has ended, with the same id and body, for a server to send."""
    writer.viewer.require_admin("send a delivery again")
    async with writer.database.transaction() as tx:
        if not is_storable(message_id) or not await deliveries.by_message_id(tx, message_id):
            raise NotFoundError("There is no such delivery, or it was pruned. Pass a message's id, `msg_…`.")
        if queued := await deliveries.queue_again(tx, message_id):
            return queued
    raise HeadwaterError("That delivery is pending, so a server will send it. Wait for it to end.")


def _lease_length(webhook: Webhook) -> timedelta:
    return timedelta(seconds=webhook.spec.timeout + _LEASE_MARGIN_SECONDS)


async def _attempt(writer: Writer, webhook: Webhook, leased: Delivery) -> Delivery:
    outcome = await post(webhook.spec, leased)
    if leased.type == TEST:
        outcome = replace(outcome, final=True)
    # A request's time may be used up by now, and the outcome must still be stored.
    return await _record(replace(writer, deadline=None), webhook, leased, outcome)


@retried
async def _record(writer: Writer, webhook: Webhook, leased: Delivery, outcome: Outcome) -> Delivery:
    async with writer.database.transaction() as tx:
        if outcome.pause:
            await webhooks.pause(tx, webhook.id, outcome.pause)
        delay = retry_delay(leased, outcome, random.random())
        return await deliveries.end_attempt(tx, leased, outcome.error, delay) or leased
