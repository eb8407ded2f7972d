// All edges share one SVG, and follow the routes that the layout left free for them.
import { memo } from "react";
import { LINES, type Wire } from "./drawing";
import "./wires.css";

interface Props {
  wires: Wire[];
  lit: Set<string> | null;
  onSelect: (id: string) => void;
}

export function Wires({ wires, lit, onSelect }: Props) {
  return (
    <svg className="wires">
      {[...Object.keys(LINES), "lit"].map((line) => (
        <marker
          key={line}
          id={`head-${line}`}
          data-line={line}
          markerUnits="userSpaceOnUse"
          orient="auto"
          overflow="visible"
        >
          <path d="M0 0l-8 4.5v-9z" />
        </marker>
      ))}
      {wires.map((wire) => (
        <WireView key={wire.id} wire={wire} lit={lit?.has(wire.id)} onSelect={onSelect} />
      ))}
    </svg>
  );
}

const WireView = memo(function WireView({
  wire,
  lit,
  onSelect,
}: { wire: Wire; lit: boolean | undefined } & Pick<Props, "onSelect">) {
  const { id, line, path, label, title } = wire;
  return (
    <g data-line={line} data-lit={lit}>
      <path d={path} markerEnd={`url(#head-${lit && line === "data" ? "lit" : line})`} />
      {title && (
        <path
          className="reach"
          d={path}
          role="button"
          tabIndex={0}
          data-opens={id}
          aria-label={title}
          onClick={() => onSelect(id)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" && event.key !== " ") return;
            event.preventDefault();
            onSelect(id);
          }}
        />
      )}
      {label && (
        <text x={label.x} y={label.y - 7}>
          {label.text}
        </text>
      )}
    </g>
  );
});

export function Legend({ wires }: { wires: Wire[] }) {
  const used = new Set<string>(wires.map(({ line }) => line));
  return Object.entries(LINES).map(
    ([line, label]) =>
      used.has(line) && (
        <span key={line} className="line">
          <svg className="sample" data-line={line} aria-hidden>
            <path d="M0 4h24" />
          </svg>
          {label}
        </span>
      ),
  );
}
