import { useAsOf } from "./asOf";

/** Marks what shows the present although another time is chosen. */
export function Today() {
  return (
    useAsOf() && (
      <span className="tag" data-tone="warn" title="This shows the present, not the chosen time.">
        today
      </span>
    )
  );
}
