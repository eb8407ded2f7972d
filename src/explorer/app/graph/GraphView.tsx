import { useMemo } from "react";
import { type Answer, partOf } from "../api/answers";
import { Canvas, select, useSelected } from "../canvas/Canvas";
import type { TrustedFragment } from "../generated";
import { setParams } from "../shell/router";
import { problemsOf, useTrust, verdictOf } from "../trust/Trust";
import { Icon } from "../ui/Icon";
import { Answered, Hidden } from "../ui/States";
import { count, words } from "../ui/text";
import { Status } from "../ui/Verdict";
import { AssetPanel } from "./AssetPanel";
import { draw, withWaysFrom } from "./draw";
import { EdgePanel } from "./EdgePanel";
import { fold, type Shown } from "./folding";
import { DEFAULT_DEPTH, MAX_DEPTH, type Question, type Side, SIDES, useQuestion } from "./question";
import { useWalks } from "./useWalks";

export default function GraphView({ id }: { id: string }) {
  const question = useQuestion(id);
  const answer = useWalks(question);
  const { data } = answer;
  const shown = useMemo(() => data && fold(data), [data]);
  const trust = useTrust(question.asOf ? null : id);
  const verdict = trust.data && verdictOf(trust.data);
  const main = data?.walks[0];
  const hidden = main?.restricted;
  // No + stands on a hidden step, so only the walk can tell that it stopped at one.
  const endsHidden =
    main?.truncatedBy === "DEPTH" &&
    main.nodes.some(({ asset }) => asset.upstream.restricted + asset.downstream.restricted > 0);
  return (
    <>
      <div className="toolbar">
        {SIDES.map((side) => (
          <Depth key={side} side={side} depth={question[side]} />
        ))}
        {verdict && (
          <button className="button" onClick={() => select(id)}>
            <Status tone={verdict.tone}>{verdict.title}</Status>
          </button>
        )}
        {trust.error && <span role="alert">Could not tell what is wrong upstream. {trust.error.message}</span>}
        <span className="line end" role="status">
          {question.asOf && <span>Problems are marked only for today</span>}
          {!!hidden && <Hidden>{count(hidden, "asset")} hidden from you</Hidden>}
          {shown?.cutOff && <span>It goes on beyond each +</span>}
          {endsHidden && <span>A greater depth may show more behind the hidden steps</span>}
          {shown && !shown.edges.length && !hidden && !shown.cutOff && !endsHidden && <span>No edges are known</span>}
        </span>
      </div>
      <Answered of={partOf(answer, ({ question: asked }) => shown && { asked, shown })}>
        {(graph) => <Graph {...graph} trust={trust} />}
      </Answered>
    </>
  );
}

function Graph({ asked, shown, trust }: { asked: Question; shown: Shown; trust: Answer<TrustedFragment> }) {
  const laidOut = useMemo(() => draw(shown, asked), [shown, asked]);
  const drawing = useMemo(
    () => withWaysFrom(trust.data ? problemsOf(trust.data).map(({ asset }) => asset.id) : [], laidOut, asked.id),
    [trust.data, laidOut, asked.id],
  );
  const selected = useSelected() ?? "";
  const asset = shown.assets.get(selected);
  const [source, target] = selected.split(".");
  return (
    <div className="split">
      <Canvas drawing={drawing} />
      {asset && <AssetPanel asset={asset} question={asked} startTrust={trust} />}
      {source && target && <EdgePanel source={source} target={target} shown={shown} />}
    </div>
  );
}

function Depth({ side, depth }: { side: Side; depth: number }) {
  function step(name: string, icon: "minus" | "plus", next: number) {
    const possible = next >= 0 && next <= MAX_DEPTH;
    return (
      <button
        aria-label={`${name} ${side}`}
        aria-disabled={!possible}
        onClick={() => possible && setParams({ [side]: next === DEFAULT_DEPTH ? null : String(next) })}
      >
        <Icon name={icon} />
      </button>
    );
  }
  return (
    <span className="line">
      <span className="muted">{words(side)}</span>
      <span className="stepper">
        {step("Less", "minus", depth - 1)}
        <output aria-label={`${words(side)} depth`}>{depth}</output>
        {step("More", "plus", depth + 1)}
      </span>
    </span>
  );
}
