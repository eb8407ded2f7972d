import { type Node, type NodeProps, ReactFlow, ReactFlowProvider, ViewportPortal } from "@xyflow/react";
import "@xyflow/react/dist/base.css";
import { createContext, type KeyboardEvent, use, useMemo, useRef, useState } from "react";
import { setParams, useParam } from "../shell/router";
import { abbreviations } from "../ui/abbreviate";
import { Icon } from "../ui/Icon";
import { count } from "../ui/text";
import "./canvas.css";
import { CardView, type Labels } from "./CardView";
import { type Card, type Drawing, litBy } from "./drawing";
import { distanceOf, useCamera, ZOOM } from "./useCamera";
import { Legend, Wires } from "./Wires";

type CardNode = Node<{ card: Card; labels: Labels }>;

export const useSelected = () => useParam("select");

export const select = (id: string | null) => setParams({ select: id });

const Selection = createContext({ selected: null as string | null, lit: null as Set<string> | null });

function CardNodeView({ data: { card, labels } }: NodeProps<CardNode>) {
  const { selected, lit } = use(Selection);
  return (
    <div className="slot" data-lit={lit?.has(card.id)}>
      <CardView card={card} labels={labels} selected={selected === card.id} onSelect={select} />
    </div>
  );
}

const NODE_TYPES = { default: CardNodeView };
const PAN_STEP = 120;
/** How many characters of its name, and of its place, a card has room for. */
const ROOM = { name: 40, place: 17, placeAlone: 48 };

/** Shows a drawing, with the card or wire that the address selects. */
export function Canvas({ drawing }: { drawing: Drawing }) {
  return (
    <ReactFlowProvider>
      <Surface drawing={drawing} />
    </ReactFlowProvider>
  );
}

function Surface({ drawing }: { drawing: Drawing }) {
  const frame = useRef<HTMLDivElement>(null);
  const [ready, setReady] = useState(false);
  const [unseen, setUnseen] = useState(0);
  const selected = useSelected();
  const camera = useCamera(frame, drawing, selected, ready);
  const selection = useMemo(() => ({ selected, lit: litBy(selected, drawing) }), [selected, drawing]);
  const { cards, detailed } = drawing;
  const nodes = useMemo(() => {
    const shortName = abbreviations(
      cards.map(({ name }) => name),
      ROOM.name,
    );
    const shortPlace = abbreviations(
      cards.map(({ place }) => place ?? ""),
      detailed ? ROOM.placeAlone : ROOM.place,
    );
    return cards.map((card): CardNode => {
      const { id, x, y, width, height } = card;
      const labels = { name: shortName(card.name), place: shortPlace(card.place ?? "") };
      return { id, position: { x, y }, width, height, data: { card, labels } };
    });
  }, [cards, detailed]);

  function onKeyDown(event: KeyboardEvent) {
    const action = {
      ArrowLeft: () => camera.pan(PAN_STEP, 0),
      ArrowRight: () => camera.pan(-PAN_STEP, 0),
      ArrowUp: () => camera.pan(0, PAN_STEP),
      ArrowDown: () => camera.pan(0, -PAN_STEP),
      "+": camera.zoomIn,
      "=": camera.zoomIn,
      "-": camera.zoomOut,
      "0": camera.fit,
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  return (
    <div
      ref={frame}
      className="canvas"
      role="group"
      aria-label="Graph. Arrow keys pan, plus and minus zoom, 0 fits."
      tabIndex={0}
      data-ready={ready}
      onKeyDown={onKeyDown}
      onClickCapture={({ target }) =>
        camera.touch((target as Element).closest<HTMLElement>("[data-card]")?.dataset.card)
      }
      onFocus={({ target }) =>
        target.matches(":focus-visible") &&
        camera.reveal(target.closest<HTMLElement>("[data-card]")?.dataset.card ?? target.dataset.opens)
      }
    >
      <Selection value={selection}>
        <ReactFlow
          nodes={nodes}
          nodeTypes={NODE_TYPES}
          minZoom={ZOOM.least}
          maxZoom={ZOOM.most}
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          elementsSelectable={false}
          zoomOnDoubleClick={false}
          deleteKeyCode={null}
          selectionKeyCode={null}
          panActivationKeyCode={null}
          disableKeyboardA11y
          onInit={() => setReady(true)}
          // For the style sheet alone, so that a gesture renders nothing.
          onMove={(_, { zoom }) => {
            const distance = distanceOf(zoom);
            if (frame.current && frame.current.dataset.distance !== distance) frame.current.dataset.distance = distance;
          }}
          onMoveEnd={() => setUnseen(camera.unseen())}
          onPaneClick={() => select(null)}
        >
          <ViewportPortal>
            <Wires wires={drawing.wires} lit={selection.lit} onSelect={select} />
          </ViewportPortal>
        </ReactFlow>
      </Selection>
      <div className="controls">
        <button className="button" onClick={camera.zoomIn} aria-label="Zoom in">
          <Icon name="plus" />
        </button>
        <button className="button" onClick={camera.zoomOut} aria-label="Zoom out">
          <Icon name="minus" />
        </button>
        <button className="button" onClick={camera.fit} aria-label="Fit">
          <Icon name="fit" />
        </button>
        <span className="legend">
          {unseen > 0 && <b>{count(unseen, "card")} out of view</b>}
          <Legend wires={drawing.wires} />
        </span>
      </div>
    </div>
  );
}
