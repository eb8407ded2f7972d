import { ApolloProvider } from "@apollo/client/react";
import { createContext, type ReactNode, use, useState } from "react";
import { clientFor } from "../api/client";
import { nameOf } from "./identify";
import { dismissExpiry, expire, signOut, useSession } from "./shared";
import { SignIn } from "./SignIn";
import { useIdentity } from "./useIdentity";
import { useViewer } from "./viewer";

const Controls = createContext({ signedIn: false, askForToken: () => {} });

/** Gives its children the API as the signed-in user sees it, or asks for a token in their place. */
export function Session({ children }: { children: ReactNode }) {
  const { token, expired } = useSession();
  if (token === undefined) return null;
  if (expired) return <TokenWanted expired leave={dismissExpiry} />;
  // The key drops all that was fetched for the previous viewer.
  return (
    <AsViewer key={token} token={token}>
      {children}
    </AsViewer>
  );
}

function AsViewer({ token, children }: { token: string | null; children: ReactNode }) {
  const [asking, setAsking] = useState<"needed" | "chosen" | null>(null);
  const [client] = useState(() => clientFor(token, () => (token === null ? setAsking("needed") : expire(token))));
  const leave = () => setAsking(null);

  if (asking === "needed") return <TokenWanted expired={false} leave={leave} />;
  if (asking === "chosen") return <SignIn expired={false} wayOut={{ label: "Cancel", take: leave }} />;
  return (
    <ApolloProvider client={client}>
      <Controls value={{ signedIn: token !== null, askForToken: () => setAsking("chosen") }}>{children}</Controls>
    </ApolloProvider>
  );
}

/** The form after a refusal. It can be left, unless the server says that it needs a token. */
function TokenWanted({ expired, leave }: { expired: boolean; leave: () => void }) {
  const anonymous = useIdentity(null);
  const optional = anonymous !== undefined && anonymous.kind !== "refused";
  return <SignIn expired={expired} wayOut={optional ? { label: "Continue without a token", take: leave } : null} />;
}

export function Account() {
  const { signedIn, askForToken } = use(Controls);
  const viewer = useViewer();
  return (
    <>
      {signedIn && viewer && <span className="muted clip">{nameOf(viewer)}</span>}
      <button className="button" onClick={signedIn ? signOut : askForToken}>
        {signedIn ? "Sign out" : "Sign in"}
      </button>
    </>
  );
}
