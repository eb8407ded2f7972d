// Shortens names to fit, so that those shown together can still be told apart.
import { grouped } from "./grouped";

const CONTEXT = 4;

/** The place of the first character in which the names differ. */
function firstDifference([first, ...others]: string[][]): number {
  const place = first!.findIndex((character, index) => others.some((other) => other[index] !== character));
  return place < 0 ? first!.length : place;
}

/** Keeps the characters around each of `places`, and fills the room that is left from the end and the start. */
function cut(name: string[], places: number[], room: number): string {
  if (name.length <= room) return name.join("");
  const kept = new Set<number>();
  const length = room - 1 - places.length;
  const keep = (index: number) => index >= 0 && index < name.length && kept.size < length && kept.add(index);
  for (const place of places) keep(place);
  for (let step = 1; step <= CONTEXT; step++) for (const place of places) [place + step, place - step].forEach(keep);
  // The end of a name tells most, so it gets two characters for each one of the start.
  for (let step = 0; kept.size < length; step++)
    [name.length - 1 - 2 * step, name.length - 2 - 2 * step, step].forEach(keep);
  return name
    .map((character, index) => (kept.has(index) ? character : index && !kept.has(index - 1) ? "" : "…"))
    .join("");
}

/** Returns a function that gives each of `names` in at most `room` characters. */
export function abbreviations(names: Iterable<string>, room: number): (name: string) => string {
  const short = new Map<string, string>();
  function settle(among: string[], places: number[]) {
    for (const [text, alike] of grouped(among, (name) => cut([...name], places, room))) {
      if (alike.length > 1 && places.length < room / 4)
        settle(alike, [...places, firstDifference(alike.map((name) => [...name]))]);
      else for (const name of alike) short.set(name, text);
    }
  }
  settle([...new Set(names)], []);
  return (name) => short.get(name) ?? name;
}
