// What a view shows while it has nothing else to show.
import { Component, type ReactNode } from "react";
import type { Answer } from "../api/answers";
import { Icon } from "./Icon";

export function Loading() {
  return (
    <div className="state loading" role="status">
      <span className="spinner" />
      Loading…
    </div>
  );
}

interface StateProps {
  title: string;
  /** Whether it stands for the whole page, and so has the page's first heading. */
  whole?: boolean | undefined;
  children?: ReactNode;
}

export function Empty({ title, whole, children }: StateProps) {
  const Title = whole ? "h1" : "h2";
  return (
    <div className="state">
      <Title>{title}</Title>
      {children && <div className="muted">{children}</div>}
    </div>
  );
}

export function Failure({ error, retry, whole }: { error: Error; retry?: () => void; whole?: boolean | undefined }) {
  const Title = whole ? "h1" : "h2";
  return (
    <div className="state" role="alert">
      <Title>This could not be loaded</Title>
      <p className="muted">{error.message}</p>
      <button className="button" onClick={retry}>
        Try again
      </button>
    </div>
  );
}

interface AnsweredProps<T> {
  of: Answer<T>;
  /** What to show where the thing is gone or hidden. */
  gone?: ReactNode;
  whole?: boolean;
  children: (data: T) => ReactNode;
}

/** Shows an answer, or why there is none. An earlier answer stays while the next loads, and is marked as such. */
export function Answered<T>({ of: { data, stale, error, retry }, gone, whole, children }: AnsweredProps<T>) {
  if (error) return <Failure error={error} retry={retry} whole={whole} />;
  if (data === undefined || (data === null && stale)) return <Loading />;
  if (data === null) return gone ?? <Empty title="This is gone, or hidden from you" whole={whole} />;
  return (
    <div className="answer" aria-busy={stale}>
      {children(data)}
      {stale && (
        <p className="updating" role="status">
          <span className="spinner" /> Updating. What is faded is the last answer.
        </p>
      )}
    </div>
  );
}

export function Hidden({ children }: { children: ReactNode }) {
  return (
    <span className="hidden-note">
      <Icon name="lock" />
      <span>{children}</span>
    </span>
  );
}

interface BoundaryProps {
  resetOn: string;
  children: ReactNode;
}

/** A fault in one view leaves the way to the others open. */
export class Boundary extends Component<BoundaryProps, { error: Error | null; at: string }> {
  override state = { error: null as Error | null, at: this.props.resetOn };

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  static getDerivedStateFromProps({ resetOn }: BoundaryProps, { at }: { at: string }) {
    return resetOn === at ? null : { error: null, at: resetOn };
  }

  override render() {
    const { error } = this.state;
    return error ? <Failure error={error} retry={() => location.reload()} whole /> : this.props.children;
  }
}
