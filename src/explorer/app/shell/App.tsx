import { ApolloProvider } from "@apollo/client/react";
import { useEffect, useMemo, useState } from "react";
import { AssetPage } from "../asset/AssetPage";
import { Home } from "../home/Home";
import { lazyView } from "../ui/lazyView";
import { Boundary, Empty } from "../ui/States";
import { clientFor } from "./client";
import { Link, usePath } from "./router";
import { SignIn } from "./SignIn";
import { signOut, storedToken, storeToken, watchSignOut } from "./token";
import { TopBar } from "./TopBar";

const ObjectPage = lazyView(() => import("../object/ObjectPage"));
const SqlPage = lazyView(() => import("../sql/SqlPage"));

function Page({ path }: { path: string }) {
  const [, section, id, tab] = path.split("/");
  if (!section) return <Home />;
  if (section === "assets" && id) return <AssetPage key={id} id={id} tab={tab || "graph"} />;
  if (section === "object") return <ObjectPage />;
  if (section === "sql") return <SqlPage />;
  return (
    <Empty title="There is no such page">
      <Link to="/">Go to the start</Link>
    </Empty>
  );
}

export function App() {
  const path = usePath();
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
      <a className="skip" href="#main">
        Skip to the content
      </a>
      <TopBar
        withSearch={path !== "/"}
        signedIn={session.token !== null}
        onSignIn={() => setAsking("chosen")}
        onSignOut={() => begin(null)}
      />
      <main id="main" tabIndex={-1}>
        <Boundary resetOn={path}>
          <Page path={path} />
        </Boundary>
      </main>
    </ApolloProvider>
  );
}
