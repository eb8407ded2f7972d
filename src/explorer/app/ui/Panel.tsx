import { createContext, type ReactNode, useEffect, useEffectEvent, useRef } from "react";
import { Icon } from "./Icon";

export const InPanel = createContext(false);

/**
 * Returns a function that closes the details of a selection, as Escape does too. The keyboard goes back to the
 * element whose `data-opens` is `subject`.
 */
export function useClosing(subject: string, onClose: () => void) {
  function close() {
    const places = [`[data-opens="${CSS.escape(subject)}"]`, ".canvas", "main"];
    places
      .map((selector) => document.querySelector<HTMLElement | SVGElement>(selector))
      .find(Boolean)
      ?.focus({ preventScroll: true });
    onClose();
  }
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (event.key === "Escape" && !event.defaultPrevented) close();
  });
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
  return close;
}

export function CloseButton({ close }: { close: () => void }) {
  return (
    <button className="button quiet" onClick={close} aria-label="Close">
      <Icon name="close" />
    </button>
  );
}

interface Props {
  title: string;
  /** The id of what is selected. */
  subject: string;
  onClose: () => void;
  children: ReactNode;
}

/** The details of whatever is selected, beside the view. Those of another selection start afresh. */
export const Panel = (props: Props) => <OpenPanel key={props.subject} {...props} />;

function OpenPanel({ title, subject, onClose, children }: Props) {
  const panel = useRef<HTMLElement>(null);
  const close = useClosing(subject, onClose);
  useEffect(() => panel.current?.focus({ preventScroll: true }), []);
  return (
    <aside ref={panel} tabIndex={-1} className="panel" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <CloseButton close={close} />
      </header>
      <InPanel value>{children}</InPanel>
    </aside>
  );
}
