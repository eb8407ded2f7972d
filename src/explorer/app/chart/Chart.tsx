// A small chart of one number over time.
import { type PointerEvent, useState } from "react";
import { moment, number } from "../ui/text";
import "./chart.css";

export interface Reading {
  at: string;
  /** Null where there was no value, which breaks the line. */
  value: number | null;
  /** The value with all its digits. */
  text: string;
}

interface Props {
  label: string;
  readings: readonly Reading[];
  /** Whether a value holds until the next, as a stored one does. Otherwise it is a sample. */
  steps?: boolean;
}

/** Draws nothing for fewer than two numbers. */
export function Chart({ label, readings, steps = false }: Props) {
  const [pointed, setPointed] = useState<number | null>(null);
  const sorted = readings.toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const numbers = sorted.filter(({ value }) => value !== null).toSorted((a, b) => a.value! - b.value!);
  if (numbers.length < 2) return null;
  const [least, most, first, last] = [numbers[0]!, numbers.at(-1)!, sorted[0]!, sorted.at(-1)!];
  const share = (value: number, from: number, to: number) => (to > from ? (100 * (value - from)) / (to - from) : 50);
  const points = sorted.map((reading) => ({
    ...reading,
    x: share(Date.parse(reading.at), Date.parse(first.at), Date.parse(last.at)),
    y: reading.value === null ? null : 100 - share(reading.value, least.value!, most.value!),
  }));
  const path = points.map(({ x, y }, index) => {
    const joined = index > 0 && points[index - 1]!.y !== null;
    if (y === null) return joined && steps ? `H${x}` : "";
    return !joined ? `M${x} ${y}` : steps ? `H${x}V${y}` : `L${x} ${y}`;
  });
  const shown = points[pointed ?? -1];

  function point({ clientX, currentTarget }: PointerEvent) {
    const { left, width } = currentTarget.getBoundingClientRect();
    const distances = points.map(({ x }) => Math.abs(x - (100 * (clientX - left)) / width));
    setPointed(distances.lastIndexOf(Math.min(...distances)));
  }

  return (
    <figure className="chart">
      <figcaption>{shown ? `${shown.text} at ${moment(shown.at)}` : label}</figcaption>
      <div className="scale" aria-hidden>
        <span>{most.text}</span>
        {most.value !== least.value && <span>{least.text}</span>}
      </div>
      <svg
        role="img"
        aria-label={`${number(numbers.length)} values between ${least.text} and ${most.text}`}
        onPointerMove={point}
        onPointerLeave={() => setPointed(null)}
      >
        <svg viewBox="0 0 100 100" preserveAspectRatio="none">
          <path d={path.join("")} />
        </svg>
        {points.map(
          ({ x, y }, index) =>
            y !== null &&
            (index === pointed || points.length <= 40) && (
              <circle key={index} cx={`${x}%`} cy={`${y}%`} r={index === pointed ? 4.5 : 2.5} />
            ),
        )}
      </svg>
      <div className="span">
        <span>{moment(first.at)}</span>
        <span>{moment(last.at)}</span>
      </div>
    </figure>
  );
}
