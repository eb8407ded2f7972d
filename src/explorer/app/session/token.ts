// Where the bearer token is kept: in each tab's own storage, or in the browser's if the user asks to be remembered.
const KEY = "headwater.token";
// A random name for the time from one sign-in to the next sign-in or sign-out. Every tab can read it, and keeps a copy
// beside its token. So a tab that slept through the end of a session finds that its token is out of date.
const SESSION = "headwater.session";

export const currentSession = () => localStorage.getItem(SESSION);

export const isSessionKey = (key: string | null) => key === null || key === KEY || key === SESSION;

export function storedToken() {
  const session = sessionStorage.getItem(SESSION);
  if (session !== null && session !== currentSession()) forgetHere();
  return sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
}

/** What this tab can hand to another that has no token. */
export function heldHere() {
  const [session, token] = [sessionStorage.getItem(SESSION), sessionStorage.getItem(KEY)];
  return session !== null && token !== null ? { session, token } : null;
}

export function holdHere(session: string, token: string) {
  sessionStorage.setItem(SESSION, session);
  sessionStorage.setItem(KEY, token);
}

export function beginSession(token: string, remember: boolean) {
  const session = crypto.getRandomValues(new Uint32Array(2)).join("-");
  if (remember) {
    forgetHere();
    localStorage.setItem(KEY, token);
  } else {
    holdHere(session, token);
    localStorage.removeItem(KEY);
  }
  localStorage.setItem(SESSION, session);
}

export function endSession() {
  forgetHere();
  for (const key of [KEY, SESSION]) localStorage.removeItem(key);
}

export function forgetHere() {
  for (const key of [KEY, SESSION]) sessionStorage.removeItem(key);
}
