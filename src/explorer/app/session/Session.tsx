import { ApolloProvider } from "@apollo/client/react";
import { createContext, type ReactNode, use, useEffect, useMemo, useState } from "react";
import { clientFor } from "../api/client";
import { SignIn } from "./SignIn";
import { signOut, storedToken, storeToken, watchSignOut } from "./token";
import { useViewer } from "./viewer";

const Controls = createContext({ signedIn: false, signIn: () => {}, signOut: () => {} });

/** Gives its children the API as the signed-in user sees it, or asks for a token in their place. */
export function Session({ children }: { children: ReactNode }) {
  const [session, setSession] = useState(() => ({ token: storedToken() }));
  const [asking, setAsking] = useState<"refused" | "chosen" | null>(null);
  const client = useMemo(() => clientFor(session.token, () => setAsking("refused")), [session]);

  useEffect(() => watchSignOut(() => setSession({ token: null })), [session]);

  function begin(token: string | null, remember = false) {
    if (token) storeToken(token, remember);
    else signOut();
    setSession({ token });
    setAsking(null);
  }

  if (asking) {
    return (
      <SignIn
        rejected={asking === "refused" && session.token !== null}
        onToken={begin}
        onCancel={asking === "chosen" ? () => setAsking(null) : undefined}
      />
    );
  }
  return (
    <ApolloProvider client={client} key={session.token}>
      <Controls
        value={{ signedIn: session.token !== null, signIn: () => setAsking("chosen"), signOut: () => begin(null) }}
      >
        {children}
      </Controls>
    </ApolloProvider>
  );
}

export function Account() {
  const controls = use(Controls);
  const viewer = useViewer();
  return (
    <>
      {controls.signedIn && viewer && <span className="muted clip">{viewer.principal?.name ?? "Shared link"}</span>}
      <button className="button" onClick={controls.signedIn ? controls.signOut : controls.signIn}>
        {controls.signedIn ? "Sign out" : "Sign in"}
      </button>
    </>
  );
}
