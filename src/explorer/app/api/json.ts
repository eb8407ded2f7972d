// JSON whose numbers keep their digits. A JavaScript number has room for only 15 of them.
interface RawNumber {
  rawJSON: string;
}

declare global {
  interface JSON {
    rawJSON(text: string): RawNumber;
    isRawJSON(value: unknown): value is RawNumber;
  }
}

/** A reviver for `JSON.parse`. A number that would lose digits stays as it was written, also in `JSON.stringify`. */
export function keepDigits(_key: string, value: unknown, context?: { source: string }): unknown {
  const source = context?.source ?? "";
  return typeof value === "number" && source.length > 15 && source !== String(value) ? JSON.rawJSON(source) : value;
}

export const parseJson = (text: string): unknown => JSON.parse(text, keepDigits);

/** The number that a JSON value stands for, as nearly as a chart needs it. Null if it is no number. */
export function numberOf(value: unknown): number | null {
  if (typeof value === "number") return value;
  return JSON.isRawJSON(value) ? Number(value.rawJSON) : null;
}
