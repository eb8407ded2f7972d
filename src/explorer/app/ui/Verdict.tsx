import type { ReactNode } from "react";
import { Icon, type IconName } from "./Icon";

export type Tone = "good" | "warn" | "bad" | "unknown";

const ICONS: Record<Tone, IconName> = { good: "check", warn: "alert", bad: "alert", unknown: "question" };

/** The answer to a question in a few words, above its reasons. */
export function Verdict({ tone, title, children }: { tone: Tone; title: string; children?: ReactNode }) {
  return (
    <div className="verdict" data-tone={tone}>
      <Icon name={ICONS[tone]} />
      <b>{title}</b>
      {children && <div>{children}</div>}
    </div>
  );
}

export function Status({ tone, children }: { tone: Tone; children: ReactNode }) {
  return (
    <span className="status" data-tone={tone}>
      {children}
    </span>
  );
}
