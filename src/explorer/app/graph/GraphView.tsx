import { useMemo } from "react";
import { Canvas, useSelected } from "../canvas/Canvas";
import { setParams } from "../shell/router";
import { Icon } from "../ui/Icon";
import { Empty, Hidden, Pending } from "../ui/States";
import { count, words } from "../ui/text";
import { TimePicker } from "../ui/TimePicker";
import { AssetPanel } from "./AssetPanel";
import { draw } from "./draw";
import { EdgePanel } from "./EdgePanel";
import { edgeId, fold } from "./folding";
import { DEFAULT_DEPTH, MAX_DEPTH, type Side, SIDES, useQuestion } from "./question";
import { type Answer, useWalks } from "./useWalks";

export default function GraphView({ id }: { id: string }) {
  const question = useQuestion(id);
  const result = useWalks(question);
  const { answer, error } = result;
  const main = answer?.walks[0];
  return (
    <>
      <div className="toolbar">
        {SIDES.map((side) => (
          <Depth key={side} side={side} depth={question[side]} />
        ))}
        <TimePicker />
        <span className="line end" role="status">
          {answer && answer.question !== question && !error && <span className="spinner" aria-label="Loading" />}
          {!!main?.restricted && <Hidden>{count(main.restricted, "asset")} hidden from you</Hidden>}
          {main?.truncatedBy && (
            <span>
              {main.truncatedBy === "DEPTH" ? "Cut off at this depth" : "Too large to show whole"}: press a + to go on
            </span>
          )}
          {main?.nodes.length === 1 && !main.restricted && !main.truncatedBy && <span>No edges to show</span>}
        </span>
      </div>
      {!answer || error ? (
        <Pending of={result} />
      ) : main ? (
        <Graph answer={answer} />
      ) : (
        <Empty title="This asset is gone" />
      )}
    </>
  );
}

function Graph({ answer }: { answer: Answer }) {
  const shown = useMemo(() => fold(answer), [answer]);
  const drawing = useMemo(() => draw(shown, answer.question), [shown, answer]);
  const selected = useSelected();
  const asset = shown.assets.get(selected ?? "");
  const edge = shown.edges.find((each) => edgeId(each) === selected);
  const { asOf } = answer.question;
  return (
    <div className="split">
      <Canvas drawing={drawing} />
      {asset && <AssetPanel asset={asset} shown={shown} asOf={asOf} />}
      {edge && (
        <EdgePanel
          source={shown.assets.get(edge.source.id)!}
          target={shown.assets.get(edge.target.id)!}
          hiddenSteps={edge.hiddenSteps}
          asOf={asOf}
        />
      )}
    </div>
  );
}

function Depth({ side, depth }: { side: Side; depth: number }) {
  const set = (next: number) => setParams({ [side]: next === DEFAULT_DEPTH ? null : String(next) });
  return (
    <span className="line">
      <span className="muted">{words(side)}</span>
      <span className="stepper">
        <button disabled={depth === 0} onClick={() => set(depth - 1)} aria-label={`Less ${side}`}>
          <Icon name="minus" />
        </button>
        <output aria-label={`${words(side)} depth`}>{depth}</output>
        <button disabled={depth === MAX_DEPTH} onClick={() => set(depth + 1)} aria-label={`More ${side}`}>
          <Icon name="plus" />
        </button>
      </span>
    </span>
  );
}
