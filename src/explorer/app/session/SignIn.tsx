import { useEffect, useId, useRef, useState } from "react";
import { Logo } from "../ui/Icon";
import { bearer, identify } from "./identify";
import { signIn } from "./shared";
import "./session.css";

const EXPIRED = "You were signed out: your token has expired or was revoked. Sign in again to go on where you were.";

interface Props {
  expired: boolean;
  /** Leaves the form without a token. Null where there is nothing to see without one. */
  wayOut: { label: string; take: () => void } | null;
}

/** Asks for a token, and begins the session once the server has accepted it. */
export function SignIn({ expired, wayOut }: Props) {
  const [token, setToken] = useState("");
  const [remember, setRemember] = useState(false);
  const [checking, setChecking] = useState(false);
  const [failure, setFailure] = useState<string | null>(null);
  const field = useRef<HTMLInputElement>(null);
  const problemId = useId();
  const problem = checking ? null : (failure ?? (expired ? EXPIRED : null));

  useEffect(() => {
    const title = document.title;
    document.title = "Sign in · Headwater";
    return () => {
      document.title = title;
    };
  }, []);

  async function submit() {
    setChecking(true);
    const identity = await identify(bearer(token.trim()));
    // The user has left the form meanwhile.
    if (!field.current) return;
    setChecking(false);
    if (identity.kind === "accepted") return signIn(token.trim(), remember);
    const what = identity.kind === "refused" ? "The server did not accept that token." : "The token was not checked.";
    setFailure(`${what} ${identity.reason}`);
    field.current.focus();
    field.current.select();
  }

  return (
    <main className="sign-in">
      <form
        className="box"
        onSubmit={(event) => {
          event.preventDefault();
          if (!checking) void submit();
        }}
        onKeyDown={(event) => event.key === "Escape" && wayOut?.take()}
      >
        <Logo />
        <h1>Sign in to Headwater</h1>
        <p className="muted">
          Paste a JWT from your identity provider, or a token that an administrator made with{" "}
          <code>headwater token create NAME</code>.
        </p>
        {problem && (
          <p id={problemId} role="alert" className="note bad">
            {problem}
          </p>
        )}
        <label className="stacked">
          Token
          <input
            ref={field}
            type="password"
            required
            autoFocus
            autoComplete="off"
            pattern="\s*[!-~]+\s*"
            title="A token has no spaces or accented letters."
            aria-describedby={problem ? problemId : undefined}
            value={token}
            onChange={(event) => setToken(event.target.value)}
          />
        </label>
        <label>
          <input type="checkbox" checked={remember} onChange={(event) => setRemember(event.target.checked)} />
          Stay signed in on this browser
        </label>
        <div className="line">
          <button className="button primary" aria-disabled={checking}>
            {checking ? "Checking…" : "Sign in"}
          </button>
          {wayOut && (
            <button type="button" className="button" onClick={wayOut.take}>
              {wayOut.label}
            </button>
          )}
        </div>
      </form>
    </main>
  );
}
