// Numbers, times and the API's constants as people read them.
const NUMBER = new Intl.NumberFormat("en");
const RELATIVE = new Intl.RelativeTimeFormat("en");
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const UNITS = [
  ["year", 365 * 86400],
  ["month", 30 * 86400],
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
] as const;

export const number = (value: number) => NUMBER.format(value);

export const count = (value: number, one: string, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

export const moment = (time: string) => MOMENT.format(new Date(time));

const secondsSince = (time: string) => (Date.now() - Date.parse(time)) / 1000;

export function ago(time: string): string {
  const seconds = secondsSince(time);
  const unit = UNITS.find(([, length]) => Math.abs(seconds) >= length);
  return unit ? RELATIVE.format(-Math.trunc(seconds / unit[1]), unit[0]) : "just now";
}

const SPELLINGS: Record<string, string> = {
  AI: "AI",
  API_KEY: "API key",
  DBT: "dbt",
  FK_RESOLUTION: "Foreign key",
  OAUTH: "OAuth",
  OPEN_LINEAGE: "OpenLineage",
};

/** `MANY_TO_ONE` as `Many to one`. */
export const words = (constant: string) =>
  SPELLINGS[constant.toUpperCase()] ??
  constant.charAt(0).toUpperCase() + constant.slice(1).toLowerCase().replaceAll("_", " ");

/** The parts that there are, with dots between. */
export const joined = (...parts: (string | false | null | undefined)[]) => parts.filter(Boolean).join(" · ");
