import type { ApolloClient } from "@apollo/client";
import { useApolloClient } from "@apollo/client/react";
import { useState } from "react";
import type { ImpactQuery, ReachFragment } from "../generated";
import { Icon } from "../ui/Icon";
import { explain } from "../ui/States";
import { downloadCsv } from "./csv";
import { IMPACT } from "./queries";

export const reachOf = (data: ImpactQuery | undefined): ReachFragment | undefined =>
  data?.node && "impact" in data.node ? data.node.impact : undefined;

async function allRows(client: ApolloClient, id: string) {
  const rows: (string | number)[][] = [["kind", "namespace", "name", "depth", "effect", "flows", "fields", "tags"]];
  let after: string | null = null;
  do {
    const variables: { id: string; first: number; after: string | null } = { id, first: 1000, after };
    const page = reachOf((await client.query({ query: IMPACT, variables, fetchPolicy: "no-cache" })).data)?.affected;
    if (!page) throw new Error("It is gone, or hidden from you.");
    for (const { asset, depth, effect, flows, columns, properties } of page.nodes) {
      const fields = [...columns, ...properties].map(({ name }) => name);
      rows.push([
        asset.kind,
        asset.namespace,
        asset.name,
        depth,
        effect,
        flows.join(", "),
        fields.join(", "),
        asset.tags.join(", "),
      ]);
    }
    after = page.pageInfo.hasNextPage ? page.pageInfo.endCursor : null;
  } while (after);
  return rows;
}

/** Every page of the list, not only the one that is shown. */
export function Download({ id, name }: { id: string; name: string }) {
  const client = useApolloClient();
  const [state, setState] = useState<"idle" | "busy" | Error>("idle");
  function download() {
    setState("busy");
    allRows(client, id)
      .then((rows) => downloadCsv(`impact-${name}`, rows))
      .then(() => setState("idle"), setState);
  }
  return (
    <>
      {state instanceof Error && <span role="alert">{explain(state)}</span>}
      <button className="button" disabled={state === "busy"} onClick={download}>
        <Icon name="download" /> Download CSV
      </button>
    </>
  );
}
