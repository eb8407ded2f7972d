// Whom a request is sent as, and what a refusal means for them.
import type { TransportRequest } from "@graphiql/toolkit";
import { bearer } from "../app/session/identify";
import { expire } from "../app/session/shared";
import { authorizationIn } from "./headers";

export interface Caller {
  authorization: string | null;
  /** Acts on the server's refusal. Returns its cause and its fix, in the playground's terms. */
  refused: (reason: string) => string;
}

/** A token in the Headers editor comes before the session's. */
export function callerOf(request: TransportRequest, token: string | null): Caller {
  const typed = authorizationIn(request.headers);
  return {
    authorization: typed ?? bearer(token),
    refused(reason) {
      if (typed !== null) return `The server refused the token in the Headers editor. Correct or remove it. ${reason}`;
      if (token === null) return "This server needs a token. Press Sign in, or put one in the Headers editor.";
      expire(token);
      return `The server refused your token. Press Sign in. ${reason}`;
    },
  };
}
