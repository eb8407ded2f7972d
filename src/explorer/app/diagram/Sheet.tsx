import type { ReactNode } from "react";
import { Canvas } from "../canvas/Canvas";
import type { Drawing } from "../canvas/drawing";
import { Today } from "../time/Today";
import { Hidden } from "../ui/States";
import { count } from "../ui/text";

/** A diagram under its toolbar. */
export function Sheet({
  drawing,
  restricted,
  children,
}: {
  drawing: Drawing;
  restricted: number;
  children: ReactNode;
}) {
  return (
    <>
      <div className="toolbar">
        {children}
        <Today />
        <span className="end">{restricted > 0 && <Hidden>{count(restricted, "step")} hidden from you</Hidden>}</span>
      </div>
      <div className="split">
        <Canvas drawing={drawing} />
      </div>
    </>
  );
}
