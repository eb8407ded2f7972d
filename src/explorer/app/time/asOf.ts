// The one source of the time that views show. It is `at` in the address, which every link keeps.
import { firstPages } from "../lists/listing";
import { setParams, useParam } from "../shell/router";

const EXACT = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,6})?(Z|[+-]\d\d:\d\d)$/;

/** The chosen instant, or null for now. */
export function useAsOf(): string | null {
  const text = useParam("at") ?? "";
  const time = new Date(text);
  if (Number.isNaN(time.getTime()) || time.getUTCFullYear() < 1 || time.getUTCFullYear() > 9999) return null;
  // The API counts microseconds. Cut to a `Date`'s milliseconds, the time of a change would lie just before it.
  return EXACT.test(text) ? text : time.toISOString();
}

export function setAsOf(at: string | null, options?: { replace: boolean }) {
  setParams({ ...firstPages(), at }, options);
}

export const microseconds = (time: string) =>
  Date.parse(time) * 1000 + Number((/\.\d{3}(\d{1,3})/.exec(time)?.[1] ?? "").padEnd(3, "0"));

/** Whether something that happened at `time` had not yet happened at the chosen time. */
export const isLater = (time: string, asOf: string | null) => asOf !== null && microseconds(time) > microseconds(asOf);
