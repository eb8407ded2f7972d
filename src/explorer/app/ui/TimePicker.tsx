import { useState } from "react";
import { setParams, useParams } from "../shell/router";
import { Icon } from "./Icon";

/** The instant in the address, or null for now. */
export function useAsOf(): string | null {
  const time = Date.parse(useParams().get("at") ?? "");
  return Number.isNaN(time) ? null : new Date(time).toISOString();
}

function wallClock(instant: string): string {
  const time = new Date(instant);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/** The picker shows whole seconds, and must not stand for a later instant than it shows. */
function thisSecond(): string {
  return new Date(new Date().setMilliseconds(0)).toISOString();
}

export function TimePicker() {
  const asOf = useAsOf();
  // Kept apart from the address, since a date that is half typed is no instant yet.
  const [typed, setTyped] = useState<string | null>(null);
  if (!asOf) {
    return (
      <button className="button" onClick={() => setParams({ at: thisSecond() })}>
        <Icon name="clock" /> Go back in time
      </button>
    );
  }
  return (
    <span className="line time-picker">
      <label>
        As of
        <input
          type="datetime-local"
          step={1}
          max="9999-12-31T23:59"
          value={typed ?? wallClock(asOf)}
          onChange={({ target: { value } }) => {
            setTyped(value);
            // It changes at each digit, which must not fill the history.
            if (value && !value.startsWith("0")) setParams({ at: new Date(value).toISOString() }, { replace: true });
          }}
          onBlur={() => setTyped(null)}
        />
      </label>
      <button className="button" onClick={() => setParams({ at: null })}>
        Back to now
      </button>
    </span>
  );
}
