import type { ReactNode } from "react";
import { Link, useTitle } from "../shell/router";
import { TimeButton } from "../time/TimeBar";
import { type Kind, KindIcon } from "./kinds";

interface Props {
  kind: Kind;
  name: string;
  about: ReactNode;
  tabs: { label: string; to: string; current: boolean }[];
}

/** Names an asset or object, and offers its views. */
export function Heading({ kind, name, about, tabs }: Props) {
  useTitle(name);
  return (
    <header className="heading">
      <KindIcon kind={kind} />
      <div>
        <h1 className="value">{name}</h1>
        <div className="line muted">{about}</div>
      </div>
      <nav className="tabs" aria-label="Views">
        {tabs.map(({ label, to, current }) => (
          <Link key={label} to={to} aria-current={current ? "page" : undefined}>
            {label}
          </Link>
        ))}
      </nav>
      <TimeButton />
    </header>
  );
}
