// What a view shows while it has nothing else to show.
import { Component, type ReactNode } from "react";
import { Icon } from "./Icon";

export function Loading() {
  return (
    <div className="state loading" role="status">
      <span className="spinner" />
      Loading…
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="state">
      <h2>{title}</h2>
      {children && <div className="muted">{children}</div>}
    </div>
  );
}

export function explain(error: Error): string {
  // Browsers word a failed request differently, but each throws a TypeError that speaks of fetching or loading.
  const unreachable = error instanceof TypeError && /fetch|load failed/i.test(error.message);
  return unreachable ? "The server does not answer. Check that it is running." : error.message;
}

export function Failure({ error, retry }: { error: Error; retry: () => void }) {
  return (
    <div className="state" role="alert">
      <h2>This could not be loaded</h2>
      <p className="muted">{explain(error)}</p>
      <button className="button" onClick={retry}>
        Try again
      </button>
    </div>
  );
}

interface Result {
  error?: Error | undefined;
  refetch: () => Promise<unknown>;
}

/** For a query that has no data yet. A failed retry shows through `error` again. */
export function Pending({ of: { error, refetch } }: { of: Result }) {
  return error ? <Failure error={error} retry={() => void refetch().catch(() => {})} /> : <Loading />;
}

export function Hidden({ children }: { children: ReactNode }) {
  return (
    <span className="hidden-note">
      <Icon name="lock" />
      {children}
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
    return error ? <Failure error={error} retry={() => location.reload()} /> : this.props.children;
  }
}
