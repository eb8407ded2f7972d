// The one session of a browser. Tabs hear of a change through its storage, and hand each other the token over a channel.
import { useSyncExternalStore } from "react";
import {
  beginSession,
  currentSession,
  endSession,
  forgetHere,
  heldHere,
  holdHere,
  isSessionKey,
  storedToken,
} from "./token";

interface State {
  /** Undefined while this tab waits for another to hand it over. */
  token: string | null | undefined;
  /** Whether the last session ended because the server stopped accepting its token. */
  expired: boolean;
}

type Message = { kind: "ask" } | { kind: "offer"; session: string; token: string };

/** No answer comes if the session's last tab has closed. One that comes later still counts. */
const WAIT_MS = 500;

const channel = new BroadcastChannel("headwater.session");
// Apart, because a page of an earlier release takes every message on this one for a sign-out.
const endings = new BroadcastChannel("headwater.sign-out");
const listeners = new Set<() => void>();
let state: State = { token: undefined, expired: false };
let waiting: ReturnType<typeof setTimeout> | undefined;

const tell = (message: Message) => channel.postMessage(message);

function show(token: State["token"], expired = state.expired && !token) {
  clearTimeout(waiting);
  if (token === undefined) waiting = setTimeout(() => show(null), WAIT_MS);
  state = { token, expired };
  for (const listener of listeners) listener();
}

function catchUp() {
  const token = storedToken();
  if (token !== null || currentSession() === null) return show(token);
  // The previous viewer's page goes at once. A page without a token can stay until there is one.
  if (state.token !== null) show(undefined);
  tell({ kind: "ask" });
}

function offer() {
  const held = heldHere();
  if (held) tell({ kind: "offer", ...held });
}

function hear(message: Message) {
  if (message.kind === "ask") {
    offer();
  } else if (message.session === currentSession() && storedToken() === null) {
    holdHere(message.session, message.token);
    show(message.token);
  }
}

/** For a page that has heard nothing so far: a new one, or one that comes back from the browser's history cache. */
function join() {
  catchUp();
  offer();
}

channel.addEventListener("message", (event: MessageEvent<Message>) => hear(event.data));
endings.addEventListener("message", (event) => {
  forgetHere();
  show(null, event.data === "expired");
});
addEventListener("pageshow", (event) => event.persisted && join());
addEventListener("storage", (event) => {
  if (event.storageArea !== localStorage || !isSessionKey(event.key)) return;
  // A token from before there were sessions gives way too.
  if (!heldHere()) forgetHere();
  catchUp();
});
join();

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useSession = () => useSyncExternalStore(subscribe, () => state);

/** For a token that the server has accepted. */
export function signIn(token: string, remember: boolean) {
  beginSession(token, remember);
  show(token);
}

function end(expired: boolean) {
  endSession();
  endings.postMessage(expired ? "expired" : null);
  show(null, expired);
}

export const signOut = () => end(false);

/** Ends the session of a token that the server has refused. A late answer about an earlier token changes nothing. */
export function expire(token: string) {
  if (token === storedToken()) end(true);
}

export const dismissExpiry = () => show(state.token, false);
