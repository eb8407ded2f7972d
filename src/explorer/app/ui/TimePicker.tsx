import { setParams, useParams } from "../shell/router";

/** The instant in the address, or null for now. */
export function useAsOf(): string | null {
  const time = Date.parse(useParams().get("at") ?? "");
  return Number.isNaN(time) ? null : new Date(time).toISOString();
}

function wallClock(instant: string): string {
  const time = new Date(instant);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

export function TimePicker() {
  const asOf = useAsOf();
  return (
    <span className="line time-picker" data-past={asOf !== null}>
      <label>
        As of
        <input
          type="datetime-local"
          step={1}
          max="9999-12-31T23:59"
          value={asOf ? wallClock(asOf) : ""}
          // Typing a date changes it at each digit, which must not fill the history.
          onChange={({ target: { value } }) =>
            setParams({ at: value ? new Date(value).toISOString() : null }, { replace: asOf !== null })
          }
        />
      </label>
      {asOf && (
        <button className="button" onClick={() => setParams({ at: null })}>
          Back to now
        </button>
      )}
    </span>
  );
}
