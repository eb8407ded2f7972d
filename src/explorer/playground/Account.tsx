import { Button, useDidUpdate } from "@graphiql/react";
import { useRef } from "react";
import { bearer } from "../app/session/identify";
import { signOut } from "../app/session/shared";
import { useIdentity } from "../app/session/useIdentity";
import { useTypedAuthorization } from "./headers";

interface Props {
  token: string | null;
  /** Whether the form covers the playground. */
  asking: boolean;
  askForToken: () => void;
}

/** The start of the top bar: the way to the explorer, whom the next request is sent as, and signing in or out. */
export function Account({ token, asking, askForToken }: Props) {
  const typed = useTypedAuthorization();
  const identity = useIdentity(typed ?? bearer(token));
  const button = useRef<HTMLButtonElement>(null);
  useDidUpdate(() => {
    if (!asking) button.current?.focus();
  }, [asking]);

  let who = "";
  if (identity?.kind === "accepted" && (typed ?? token) !== null) who = identity.name;
  else if (identity?.kind === "refused" && typed !== null) who = "Token refused";
  if (who && typed !== null) who += " (Headers)";
  return (
    <>
      <a className="playground-home" href="/">
        Headwater
      </a>
      <span className="playground-viewer" role="status" title={who}>
        {who}
      </span>
      <Button ref={button} type="button" onClick={token === null ? askForToken : signOut}>
        {token === null ? "Sign in" : "Sign out"}
      </Button>
    </>
  );
}
