import { useApolloClient } from "@apollo/client/react";
import { useState } from "react";
import { type Answer, having } from "../api/answers";
import { Neighbours } from "../asset/Neighbours";
import { select } from "../canvas/Canvas";
import type { TrustedFragment } from "../generated";
import { useLocalListing } from "../lists/listing";
import { assetAddress, Link, setParams, type Tab } from "../shell/router";
import { Trust, useTrust } from "../trust/Trust";
import { Badge } from "../ui/kinds";
import { kindOf, placeOf } from "../ui/links";
import { Panel } from "../ui/Panel";
import { joined, words } from "../ui/text";
import { countsOf } from "./draw";
import type { Asset } from "./folding";
import { WAY } from "./queries";
import type { Question, Side } from "./question";

function tabsOf({ kind }: Asset): Tab[] {
  if (kind === "OBJECT_TYPE") return ["overview", "objects"];
  return kind === "DATASET" ? ["overview", "fields", "impact"] : ["overview", "impact"];
}

interface Props {
  asset: Asset;
  question: Question;
  /** The trust of the graph's start, which the view has asked for unless it shows the past. */
  startTrust: Answer<TrustedFragment>;
}

export function AssetPanel({ asset, question, startTrust }: Props) {
  return (
    <Panel title={asset.name} subject={asset.id} onClose={() => select(null)}>
      <div className="stack">
        <div className="line muted value">
          <Badge kind={kindOf(asset)} /> {joined(placeOf(asset), countsOf(asset, question.asOf))}
        </div>
        {asset.description && <p className="value">{asset.description}</p>}
      </div>
      <div className="line">
        {asset.id !== question.id && (
          <Link className="button" to={assetAddress(asset.id, "graph")}>
            Centre here
          </Link>
        )}
        {tabsOf(asset).map((tab) => (
          <Link key={tab} className="button" to={assetAddress(asset.id, tab)}>
            {words(tab)}
          </Link>
        ))}
      </div>
      <Problems asset={asset} question={question} startTrust={startTrust} />
      <Edges id={asset.id} side="upstream" />
      <Edges id={asset.id} side="downstream" />
    </Panel>
  );
}

function Problems({ asset: { id }, question, startTrust }: Props) {
  const isStart = id === question.id && !question.asOf;
  const own = useTrust(isStart ? null : id);
  return (
    <Trust
      of={isStart ? startTrust : own}
      action={({ asset }) => isStart && asset.id !== id && <ShowWay from={asset.id} question={question} />}
    />
  );
}

/** Deepens the graph until it reaches an asset upstream, and selects that. */
function ShowWay({ from, question }: { from: string; question: Question }) {
  const client = useApolloClient();
  const [fault, setFault] = useState("");
  async function show() {
    const { data } = await client.query({ query: WAY, variables: { from, to: question.id } });
    const path = having(data?.node, "paths")?.paths.paths[0];
    if (!path) return setFault("No edge that can be drawn leads from it to here.");
    const depth = Math.max(question.upstream, path.assets.length - 1 + path.hiddenSteps);
    setParams({ upstream: String(depth), show: path.assets.map(({ id }) => id), select: from });
  }
  return (
    <span className="line">
      <button className="button" onClick={() => show().catch((error: Error) => setFault(error.message))}>
        Show the way from there
      </button>
      {fault && <small role="alert">{fault}</small>}
    </span>
  );
}

function Edges({ id, side }: { id: string; side: Side }) {
  return (
    <Neighbours
      id={id}
      side={side}
      listing={useLocalListing(10)}
      tab="graph"
      action={(other) => (
        <button
          className="button"
          aria-label={`Edge ${side === "upstream" ? "from" : "to"} ${other.name}`}
          onClick={() => select(side === "upstream" ? `${other.id}.${id}` : `${id}.${other.id}`)}
        >
          Edge
        </button>
      )}
    />
  );
}
