// How GraphiQL's requests reach the server. Its own transport rounds long numbers, and gives a subscription no headers.
import type { Transport, TransportRequest, TransportResponse } from "@graphiql/toolkit";
import { type FormattedExecutionResult as Result, getOperationAST, parse } from "graphql";
import { UNREACHABLE } from "../app/session/identify";
import { type Caller, callerOf } from "./caller";
import { showDigits } from "./digits";
import { explained, failure } from "./failures";
import { subscribe } from "./subscription";

const url = `${location.origin}/graphql`;

export function transportFor(token: string | null): Transport {
  return {
    url,
    method: "POST",
    supportedMethods: ["POST"],
    send: (request) => (isSubscription(request) ? watch : post)(request, callerOf(request, token)),
  };
}

function isSubscription({ query, operationName }: TransportRequest) {
  try {
    return getOperationAST(parse(query), operationName)?.operation === "subscription";
  } catch {
    // The server names the syntax error.
    return false;
  }
}

async function* watch(request: TransportRequest, caller: Caller): AsyncGenerator<TransportResponse> {
  const started = performance.now();
  for await (const result of subscribe(url, request, caller)) yield measured(result, started);
}

async function post(request: TransportRequest, caller: Caller): Promise<TransportResponse> {
  const { query, operationName, variables, extensions, signal } = request;
  const started = performance.now();
  const headers = new Headers({
    "content-type": "application/json",
    accept: "application/graphql-response+json, application/json;q=0.9",
  });
  try {
    for (const [name, value] of Object.entries(request.headers ?? {})) headers.set(name, value);
    if (caller.authorization !== null) headers.set("authorization", caller.authorization);
  } catch {
    const message = "The Headers editor holds a character that HTTP does not allow in a header. Remove it.";
    return measured(failure(message, "BAD_USER_INPUT"), started);
  }
  const body = JSON.stringify({ query, operationName, variables, extensions });
  try {
    const response = await fetch(url, { method: "POST", headers, body, signal });
    const text = await response.text();
    return {
      ...measured(explained(resultIn(text, response.status), caller), started, text),
      method: "POST",
      status: response.status,
      statusText: response.statusText,
      headers: Object.fromEntries(response.headers),
    };
  } catch (error) {
    if (signal?.aborted) throw error;
    return measured(failure(UNREACHABLE), started);
  }
}

function resultIn(text: string, status: number): Result {
  try {
    return JSON.parse(text, showDigits);
  } catch {
    return failure(`The answer has status ${status} and is not JSON. Check the server and any proxy in front of it.`);
  }
}

function measured(result: Result, started: number, text = JSON.stringify(result)): TransportResponse {
  return {
    ok: !result.errors?.length,
    body: result as TransportResponse["body"],
    timing: { totalMs: performance.now() - started },
    size: { response: new Blob([text]).size },
  };
}
