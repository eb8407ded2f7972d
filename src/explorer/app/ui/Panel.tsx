import { type ReactNode, useEffect, useRef } from "react";
import { Icon } from "./Icon";

export function useEscape(escaped: () => void) {
  useEffect(() => {
    function listen(event: KeyboardEvent) {
      if (event.key === "Escape" && !(event.target instanceof HTMLInputElement)) escaped();
    }
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  }, [escaped]);
}

/** The details of whatever is selected, beside the view. */
export function Panel({ title, onClose, children }: { title: string; onClose: () => void; children: ReactNode }) {
  const panel = useRef<HTMLElement>(null);
  useEscape(onClose);
  // The keyboard goes in with it, and comes back out where it was.
  useEffect(() => {
    const before = document.activeElement;
    panel.current?.focus();
    return () => {
      if (before instanceof HTMLElement && document.activeElement === document.body)
        before.focus({ preventScroll: true });
    };
  }, []);
  return (
    <aside ref={panel} tabIndex={-1} className="panel" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <button className="button quiet" onClick={onClose} aria-label="Close">
          <Icon name="close" />
        </button>
      </header>
      {children}
    </aside>
  );
}
