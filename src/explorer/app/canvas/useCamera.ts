// Where the canvas looks: at everything while that is readable, else at what the user last touched.
import { useReactFlow, type Viewport } from "@xyflow/react";
import { type RefObject, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import type { Box, Card, Drawing } from "./drawing";

/** From `readable` on, no name is drawn smaller than 11 px. From `detailed` on, a card shows all that it has. */
export const ZOOM = { least: 0.004, legible: 0.25, readable: 0.5, close: 0.62, detailed: 0.78, most: 2 };

export function distanceOf(zoom: number) {
  if (zoom >= ZOOM.close) return zoom >= ZOOM.detailed ? "near" : "close";
  return zoom >= ZOOM.legible ? "middle" : "far";
}

function boundsOf(boxes: Box[]): Box {
  const x = Math.min(...boxes.map((box) => box.x));
  const y = Math.min(...boxes.map((box) => box.y));
  const width = Math.max(...boxes.map((box) => box.x + box.width)) - x;
  return { x, y, width, height: Math.max(...boxes.map((box) => box.y + box.height)) - y };
}

const marginOf = (room: number) => Math.min(48, room / 14);

/** The offset nearest to `offset` with which a stretch lies within `room`, or, if it is longer, fills it. */
function within(room: number, offset: number, from: number, length: number): number {
  const limits = [marginOf(room) - from, room - marginOf(room) - from - length];
  return Math.min(Math.max(offset, Math.min(...limits)), Math.max(...limits));
}

export function useCamera(
  frame: RefObject<HTMLElement | null>,
  { cards, wires, overhang = 0, detailed }: Drawing,
  selected: string | null,
  ready: boolean,
) {
  const flow = useReactFlow();
  const before = useRef<Card[] | null>(null);
  const touched = useRef<string | undefined>(undefined);
  /** Where the camera is going, while it is on its way. */
  const heading = useRef<Viewport | null>(null);
  const duration = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 180;
  const room = () => frame.current?.getBoundingClientRect() ?? new DOMRect();
  const viewport = () => heading.current ?? flow.getViewport();
  const cardOf = (id: string | null | undefined) => cards.find((card) => card.id === id);

  function moveTo(next: Viewport, milliseconds: number) {
    heading.current = next;
    void flow.setViewport(next, { duration: milliseconds });
    setTimeout(() => heading.current === next && (heading.current = null), milliseconds);
  }

  function centred({ x, y, width, height }: Box, zoom: number): Viewport {
    return { x: room().width / 2 - (x + width / 2) * zoom, y: room().height / 2 - (y + height / 2) * zoom, zoom };
  }

  function showing(box: Box, { x, y, zoom }: Viewport): Viewport {
    return {
      x: within(room().width, x, box.x * zoom, box.width * zoom),
      y: within(room().height, y, box.y * zoom, box.height * zoom),
      zoom,
    };
  }

  function all(): Box {
    const bounds = boundsOf(cards);
    return { ...bounds, width: bounds.width + overhang };
  }

  function whole(): Viewport {
    const [{ width, height }, bounds] = [room(), all()];
    const zoom = Math.min(
      1,
      (width - 2 * marginOf(width)) / bounds.width,
      (height - 2 * marginOf(height)) / bounds.height,
    );
    return centred(bounds, Math.max(zoom, ZOOM.least));
  }

  /** Shows a card, or a wire's target with as much of its source as fits. */
  function revealing(id: string | null | undefined, from: Viewport): Viewport {
    const wire = wires.find((candidate) => candidate.id === id);
    const boxes = (wire ? [wire.source, wire.target] : [id]).flatMap((end) => cardOf(end) ?? []);
    return boxes.reduce((view, box) => showing(box, view), from);
  }

  function reveal(id: string | null | undefined) {
    const from = viewport();
    const next = revealing(id, from);
    if (next.x !== from.x || next.y !== from.y) moveTo(next, duration / 2);
  }

  function following(earlier: Card[] | null): Viewport {
    const fitted = whole();
    if (fitted.zoom >= (detailed ? ZOOM.detailed : ZOOM.readable)) return fitted;
    const anchor = cardOf(touched.current) ?? cards.find(({ start }) => start) ?? cards[0]!;
    const was = earlier?.find(({ id }) => id === anchor.id);
    if (!was) return showing(all(), centred(anchor, detailed ? 0.9 : 0.65));
    const { x, y, zoom } = viewport();
    return { x: x + (was.x - anchor.x) * zoom, y: y + (was.y - anchor.y) * zoom, zoom };
  }

  const follow = useEffectEvent(() => {
    const earlier = before.current;
    before.current = cards;
    const next = following(earlier);
    // Without a glide where the cards have moved under the camera, so that the touched one stays where it is.
    moveTo(revealing(selected, next), earlier && next.zoom !== viewport().zoom ? duration : 0);
  });
  useLayoutEffect(() => {
    if (ready && cards.length) follow();
  }, [ready, cards]);

  // The panel that a selection opens takes room from the canvas.
  const revealSelected = useEffectEvent(() => reveal(selected));
  useEffect(() => {
    if (ready && selected) revealSelected();
  }, [ready, selected]);

  return {
    reveal,
    fit: () => moveTo(whole(), duration),
    zoomIn: () => void flow.zoomIn({ duration }),
    zoomOut: () => void flow.zoomOut({ duration }),
    pan(right: number, down: number) {
      const { x, y, zoom } = viewport();
      moveTo({ x: x + right, y: y + down, zoom }, duration / 2);
    },
    touch(id: string | undefined) {
      touched.current = id;
    },
    /** How many cards lie wholly outside the canvas. */
    unseen() {
      const [{ x, y, zoom }, { width, height }] = [flow.getViewport(), room()];
      const misses = (from: number, length: number, size: number) => from + length * zoom < 0 || from > size;
      return cards.filter(
        (card) => misses(x + card.x * zoom, card.width, width) || misses(y + card.y * zoom, card.height, height),
      ).length;
    },
  };
}
