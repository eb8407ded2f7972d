import { useGraphiQLActions } from "@graphiql/react";
import { GraphiQL } from "graphiql";
import { useEffect, useState } from "react";
import { dismissExpiry, useSession } from "../app/session/shared";
import { Account } from "./Account";
import { useExactVariables } from "./digits";
import { useSchemaOnceAuthorized, useSharedHeaders } from "./headers";
import { SignInPage } from "./SignInPage";
import { storage } from "./storage";
import { transportFor } from "./transport";

const examples = import.meta.glob<string>("./examples/*.graphql", { query: "?raw", import: "default", eager: true });
const TABS = Object.values(examples).map((query) => ({ query }));

export function Playground() {
  const { token, expired } = useSession();
  if (token === undefined) return null;
  if (expired) return <SignInPage expired wayOut={{ label: "Continue without a token", take: dismissExpiry }} />;
  // The key drops the previous viewer's answers, subscription and Headers editor.
  return <Editor key={token} token={token} />;
}

function Editor({ token }: { token: string | null }) {
  const [transport] = useState(() => transportFor(token));
  const [asking, setAsking] = useState(false);
  return (
    <>
      {asking && <SignInPage expired={false} wayOut={{ label: "Cancel", take: () => setAsking(false) }} />}
      <div className="playground" hidden={asking}>
        <GraphiQL
          transport={transport}
          storage={storage}
          defaultTabs={TABS}
          brand={<Account token={token} asking={asking} askForToken={() => setAsking(true)} />}
        >
          <Additions />
        </GraphiQL>
      </div>
    </>
  );
}

/** What Headwater adds to GraphiQL's behaviour. These hooks work only inside it. */
function Additions() {
  const { stop } = useGraphiQLActions();
  // GraphiQL would leave a subscription running when it is removed.
  useEffect(() => stop, [stop]);
  useSharedHeaders();
  useSchemaOnceAuthorized();
  useExactVariables();
  return null;
}
