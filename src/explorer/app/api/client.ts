import { ApolloClient, ApolloLink, InMemoryCache } from "@apollo/client";
import { print } from "@apollo/client/utilities";
import { Observable } from "rxjs";
import { UNREACHABLE } from "../session/identify";
import { parseJson } from "./json";

async function post(operation: ApolloLink.Operation, token: string | null, signal: AbortSignal) {
  const { query, variables, operationName } = operation;
  try {
    return await fetch("/graphql", {
      method: "POST",
      headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
      body: JSON.stringify({ query: print(query), variables, operationName }),
      signal,
    });
  } catch (cause) {
    throw new Error(UNREACHABLE, { cause });
  }
}

async function resultOf(response: Response) {
  if (!response.headers.get("content-type")?.includes("json"))
    throw new Error(`The server, or a proxy before it, answered with the status ${response.status}.`);
  return parseJson(await response.text()) as ApolloLink.Result;
}

/** One client for one token. Apollo's own HTTP link would round long numbers. */
export function clientFor(token: string | null, refused: () => void): ApolloClient {
  const link = new ApolloLink(
    (operation) =>
      new Observable((observer) => {
        const request = new AbortController();
        post(operation, token, request.signal)
          .then(async (response) => {
            if (response.status === 401) refused();
            observer.next(await resultOf(response));
            observer.complete();
          })
          .catch((error: unknown) => observer.error(error));
        return () => request.abort();
      }),
  );
  // Nothing is cached: an answer that was kept could be shown as the present when it no longer is.
  const uncached = { fetchPolicy: "no-cache" } as const;
  return new ApolloClient({
    link,
    cache: new InMemoryCache(),
    defaultOptions: { query: uncached, watchQuery: uncached },
  });
}
