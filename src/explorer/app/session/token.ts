// The bearer token lives in this tab unless the user asks to be remembered. Signing out ends it in every tab.
const KEY = "headwater.token";
// Shared by all tabs from the first sign-in to the next sign-out. A tab that slept through that finds it gone.
const SESSION = "headwater.session";

const tabs = new BroadcastChannel("headwater.sign-out");

export function storedToken() {
  const session = sessionStorage.getItem(SESSION);
  if (session !== null && session !== localStorage.getItem(SESSION)) forgetHere();
  return sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
}

export function storeToken(token: string, remember: boolean) {
  const session = localStorage.getItem(SESSION) ?? crypto.getRandomValues(new Uint32Array(2)).join("-");
  forgetHere();
  localStorage.removeItem(KEY);
  for (const storage of [localStorage, sessionStorage]) storage.setItem(SESSION, session);
  (remember ? localStorage : sessionStorage).setItem(KEY, token);
}

export function signOut() {
  forgetHere();
  for (const key of [KEY, SESSION]) localStorage.removeItem(key);
  // oxlint-disable-next-line unicorn/require-post-message-target-origin -- a channel has no other origin
  tabs.postMessage(null);
}

/** Calls `signedOut` when another tab signs out. Returns a function that stops listening. */
export function watchSignOut(signedOut: () => void) {
  const token = storedToken();
  function heard() {
    forgetHere();
    signedOut();
  }
  // A page that comes back from the browser's history cache has heard nothing meanwhile.
  function shown(event: PageTransitionEvent) {
    if (event.persisted && storedToken() !== token) signedOut();
  }
  tabs.addEventListener("message", heard);
  addEventListener("pageshow", shown);
  return () => {
    tabs.removeEventListener("message", heard);
    removeEventListener("pageshow", shown);
  };
}

function forgetHere() {
  for (const key of [KEY, SESSION]) sessionStorage.removeItem(key);
}
