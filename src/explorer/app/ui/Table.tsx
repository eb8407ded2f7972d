import type { ReactNode } from "react";

export interface Heading {
  name: ReactNode;
  figure?: boolean;
  sort?: "ascending" | "descending" | undefined;
}

interface Props {
  label: string;
  /** A column that is `false` is left out. */
  columns: (string | Heading | false)[];
  children: ReactNode;
}

/** Where it is too wide it scrolls sideways, so that no word is broken to fit. */
export function Table({ label, columns, children }: Props) {
  const headings = columns.flatMap((column): Heading[] =>
    typeof column === "string" ? [{ name: column }] : column ? [column] : [],
  );
  return (
    <div className="sideways" role="group" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {headings.map(({ name, figure, sort }, place) => (
              <th key={place} className={figure ? "figure" : undefined} aria-sort={sort}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
