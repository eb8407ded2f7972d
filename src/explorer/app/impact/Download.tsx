import type { ApolloClient } from "@apollo/client";
import { useApolloClient } from "@apollo/client/react";
import { useState } from "react";
import { having } from "../api/answers";
import type { AffectedPageFragment, AffectedQueryVariables } from "../generated";
import { useAsOf } from "../time/asOf";
import { downloadCsv } from "../ui/csv";
import { Icon } from "../ui/Icon";
import { GAPS } from "./completeness";
import { AFFECTED } from "./queries";

const OF_ASSET = ["kind", "namespace", "name", "depth", "effect", "flows", "fields", "tags", "owners"];
const OF_LIST = ["complete", "gaps", "as_of"];

function cellsOf({
  asset,
  depth,
  effect,
  flows,
  columns,
  properties,
}: AffectedPageFragment["affected"]["nodes"][number]) {
  const lists = [
    flows,
    [...columns, ...properties].map(({ name }) => name),
    asset.tags,
    asset.owners.map(({ name, email }) => email ?? name),
  ];
  return [asset.kind, asset.namespace, asset.name, depth, effect, ...lists.map((list) => list.join(", "))];
}

async function download(client: ApolloClient, id: string, name: string, asOf: string | null) {
  const pages: AffectedPageFragment[] = [];
  do {
    const after = pages.at(-1)?.affected.pageInfo.endCursor;
    const variables: AffectedQueryVariables = { id, asOf, first: 1000, after };
    const page = having((await client.query({ query: AFFECTED, variables })).data?.node, "impact")?.impact;
    if (!page) throw new Error("It is gone, or hidden from you.");
    pages.push(page);
  } while (pages.at(-1)!.affected.pageInfo.hasNextPage);
  const complete = pages.every((page) => page.complete);
  const gaps = [...new Set(pages.flatMap((page) => page.gaps))].map((gap) => GAPS[gap]).join(" ");
  const assets = pages.flatMap(({ affected }) => affected.nodes.map(cellsOf));
  // On every row, so that no sorting or filtering loses it. An empty list gets a row for it alone.
  const rows = (assets.length ? assets : [OF_ASSET.map(() => "")]).map((cells) => [
    ...cells,
    complete ? "yes" : "no",
    gaps,
    asOf ?? "",
  ]);
  downloadCsv(`impact-${name}${complete ? "" : "-incomplete"}`, [[...OF_ASSET, ...OF_LIST], ...rows]);
}

/** The whole list, whatever page and filter are shown. */
export function Download({ id, name }: { id: string; name: string }) {
  const [client, asOf] = [useApolloClient(), useAsOf()];
  const [state, setState] = useState<"idle" | "busy" | Error>("idle");
  function start() {
    if (state === "busy") return;
    setState("busy");
    download(client, id, name, asOf).then(() => setState("idle"), setState);
  }
  return (
    <>
      {state instanceof Error && <span role="alert">{state.message}</span>}
      <button className="button" aria-disabled={state === "busy"} onClick={start}>
        <Icon name="download" /> Download CSV
      </button>
    </>
  );
}
