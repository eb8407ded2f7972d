// Failures in the shape of a GraphQL result, which GraphiQL shows as it is. It would show a thrown error with its stack.
import type { FormattedExecutionResult as Result } from "graphql";
import type { Caller } from "./caller";

export const failure = (message: string, code = "UNAVAILABLE"): Result => ({
  errors: [{ message, extensions: { code } }],
});

export const refusal = (caller: Caller, reason: string) => failure(caller.refused(reason), "UNAUTHENTICATED");

/** The server's result, unless it refuses the caller. */
export function explained(result: Result, caller: Caller): Result {
  const refused = result.errors?.find((error) => error.extensions?.code === "UNAUTHENTICATED");
  return refused ? refusal(caller, refused.message) : result;
}
