// A subscription on a WebSocket of its own. It never reconnects, since the events in between would be missed in silence.
import type { TransportRequest } from "@graphiql/toolkit";
import type { FormattedExecutionResult as Result } from "graphql";
import { CloseCode, createClient } from "graphql-ws";
import type { Caller } from "./caller";
import { showDigits } from "./digits";
import { explained, failure, refusal } from "./failures";

/** The time between pings, and the time that the server has to accept the connection or to answer a ping. */
const PATIENCE_MS = 10_000;

const UNOPENED =
  "The WebSocket could not be opened. Check that the server is running, and that any proxy passes WebSockets on.";
const LOST = "The connection was lost. Events since then are not replayed. Run the subscription again.";

export async function* subscribe(url: string, request: TransportRequest, caller: Caller): AsyncGenerator<Result> {
  const { query, operationName, variables, extensions, signal } = request;
  if (signal?.aborted) return;
  let connected = false;
  let silence: ReturnType<typeof setTimeout> | undefined;
  const expectAnswer = () => (silence = setTimeout(() => client.terminate(), PATIENCE_MS));

  const client = createClient({
    url: url.replace(/^http/, "ws"),
    connectionParams: { Authorization: caller.authorization },
    jsonMessageReviver: showDigits,
    retryAttempts: 0,
    keepAlive: PATIENCE_MS,
    on: {
      connecting: expectAnswer,
      ping: (received) => received || expectAnswer(),
      message: () => clearTimeout(silence),
      connected: () => (connected = true),
      // After a normal closure, the client would connect again whatever `retryAttempts` says.
      closed: (event) => void results.throw?.(event),
    },
  });
  const results = client.iterate({ query, operationName, variables, extensions });
  signal?.addEventListener("abort", () => void results.return?.());
  try {
    for await (const result of results) yield explained(result as Result, caller);
  } catch (error) {
    if (Array.isArray(error)) yield explained({ errors: error }, caller);
    else if (!(error instanceof CloseEvent && error.reason)) yield failure(connected ? LOST : UNOPENED);
    else if (error.code === CloseCode.Forbidden) yield refusal(caller, error.reason);
    else yield failure(`${connected ? LOST : "The subscription did not start."} The server said: ${error.reason}`);
  } finally {
    clearTimeout(silence);
    void results.return?.();
    Promise.resolve(client.dispose()).catch(() => {});
  }
}
