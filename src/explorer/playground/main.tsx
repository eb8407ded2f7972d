import { createTransport, type Transport } from "@graphiql/toolkit";
import { GraphiQL } from "graphiql";
import "graphiql/setup-workers/vite";
import "graphiql/style.css";
import { createClient } from "graphql-ws";
import { createRoot } from "react-dom/client";
import { storedToken, watchSignOut } from "../app/session/token";

const examples = import.meta.glob<string>("./examples/*.graphql", { query: "?raw", import: "default", eager: true });
const url = `${location.origin}/graphql`;

// The token that the explorer remembers counts here too. The Headers editor overrides it.
const token = storedToken();
const signedIn: Record<string, string> = token ? { Authorization: `Bearer ${token}` } : {};
// Loading the page anew also clears its answers, its subscriptions and the Headers editor.
watchSignOut(() => location.reload());
let edited: Record<string, string> | undefined;

const direct = createTransport({
  url,
  headers: signedIn,
  supportedMethods: ["POST"],
  enableIncrementalDelivery: false,
  subscriptionClient: createClient({
    url: url.replace(/^http/, "ws"),
    connectionParams: () => ({ Authorization: new Headers(edited).get("Authorization") ?? signedIn.Authorization }),
  }),
});

// GraphiQL does not hand the editor's headers to a subscription's client.
const transport: Transport = {
  ...direct,
  send(request) {
    edited = request.headers;
    return direct.send(request);
  },
};

const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <GraphiQL
      transport={transport}
      brand={<a href="/" style={{ color: "inherit", fontWeight: 600, textDecoration: "none" }}>Headwater</a>}
      defaultTabs={Object.values(examples).map((query) => ({ query }))}
    />,
  );
}
