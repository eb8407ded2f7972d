// Where the canvas looks: at everything while that is readable, else at what the user last touched.
import { useReactFlow } from "@xyflow/react";
import { type RefObject, useEffectEvent, useLayoutEffect, useRef } from "react";
import type { Box, Card, Drawing } from "./drawing";

export const ZOOM = { least: 0.004, legible: 0.25, readable: 0.45, most: 2 };
const MARGIN = 48;

function boundsOf(boxes: Box[]): Box {
  const x = Math.min(...boxes.map((box) => box.x));
  const y = Math.min(...boxes.map((box) => box.y));
  const width = Math.max(...boxes.map((box) => box.x + box.width)) - x;
  return { x, y, width, height: Math.max(...boxes.map((box) => box.y + box.height)) - y };
}

/** How far a stretch must move to lie within `room`. One that is too long for it stays. */
function shiftInto(room: number, from: number, length: number): number {
  if (length > room - 2 * MARGIN) return 0;
  return Math.max(MARGIN - from, Math.min(0, room - MARGIN - from - length));
}

export function useCamera(frame: RefObject<HTMLElement | null>, { cards, overhang = 0 }: Drawing, ready: boolean) {
  const flow = useReactFlow();
  const before = useRef<Card[] | null>(null);
  const touched = useRef<string | undefined>(undefined);
  const duration = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 180;
  const room = () => frame.current?.getBoundingClientRect() ?? new DOMRect();

  function centred({ x, y, width, height }: Box, zoom: number) {
    return { x: room().width / 2 - (x + width / 2) * zoom, y: room().height / 2 - (y + height / 2) * zoom, zoom };
  }

  function whole() {
    const all = boundsOf(cards);
    all.width += overhang;
    const zoom = Math.min(1, (room().width - 2 * MARGIN) / all.width, (room().height - 2 * MARGIN) / all.height);
    return centred(all, Math.max(zoom, ZOOM.least));
  }

  const follow = useEffectEvent((shown: Card[]) => {
    const earlier = before.current;
    before.current = shown;
    const fitted = whole();
    if (fitted.zoom >= ZOOM.readable) return void flow.setViewport(fitted, { duration: earlier ? duration : 0 });
    const anchor = shown.find(({ id }) => id === touched.current) ?? shown.find(({ start }) => start) ?? shown[0]!;
    const was = earlier?.find(({ id }) => id === anchor.id);
    if (!was) return void flow.setViewport(centred(anchor, 0.6));
    const { x, y, zoom } = flow.getViewport();
    void flow.setViewport({ x: x + (was.x - anchor.x) * zoom, y: y + (was.y - anchor.y) * zoom, zoom });
  });

  useLayoutEffect(() => {
    if (ready && cards.length) follow(cards);
  }, [ready, cards]);

  function pan(right: number, down: number) {
    const { x, y, zoom } = flow.getViewport();
    if (right || down) void flow.setViewport({ x: x + right, y: y + down, zoom }, { duration: duration / 2 });
  }

  return {
    pan,
    fit: () => void flow.setViewport(whole(), { duration }),
    zoomIn: () => void flow.zoomIn({ duration }),
    zoomOut: () => void flow.zoomOut({ duration }),
    touch(id: string | undefined) {
      touched.current = id;
    },
    reveal(element: Element) {
      const [seen, all] = [element.getBoundingClientRect(), room()];
      pan(shiftInto(all.width, seen.x - all.x, seen.width), shiftInto(all.height, seen.y - all.y, seen.height));
    },
  };
}
