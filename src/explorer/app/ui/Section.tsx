import { type ReactNode, type Ref, use } from "react";
import { Today } from "../time/Today";
import { InPanel } from "./Panel";
import { number } from "./text";

export interface SectionProps {
  title: string;
  /** Whether it shows the present, whatever time is chosen. */
  today?: boolean;
  /** Whether it is a part of another section. */
  minor?: boolean;
  actions?: ReactNode;
}

interface Props extends SectionProps {
  total?: number | undefined;
  ref?: Ref<HTMLElement>;
  children: ReactNode;
}

export function Section({ title, today, minor, actions, total, ref, children }: Props) {
  const Title = (["h2", "h3", "h4"] as const)[Number(use(InPanel)) + Number(!!minor)]!;
  return (
    <section ref={ref} className="stack section" aria-label={title}>
      <header className="line">
        <Title>
          {title} {!!total && <small>{number(total)}</small>}
        </Title>
        {today && <Today />}
        {actions && <span className="line end">{actions}</span>}
      </header>
      {children}
    </section>
  );
}
