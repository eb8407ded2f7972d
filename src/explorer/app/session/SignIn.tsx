import { useState } from "react";
import { Logo } from "../ui/Icon";
import { useTitle } from "../shell/router";
import "./session.css";

interface Props {
  rejected: boolean;
  onToken: (token: string, remember: boolean) => void;
  onCancel: (() => void) | undefined;
}

export function SignIn({ rejected, onToken, onCancel }: Props) {
  const [token, setToken] = useState("");
  const [remember, setRemember] = useState(false);
  useTitle("Sign in");
  return (
    <main className="sign-in">
      <form
        className="box"
        onSubmit={(event) => {
          event.preventDefault();
          onToken(token.trim(), remember);
        }}
      >
        <Logo />
        <h1>Sign in to Headwater</h1>
        <p className="muted">
          An administrator makes a token with <code>headwater token create NAME</code>.
        </p>
        {rejected && (
          <p role="alert" className="note bad">
            The server did not accept that token. It may be mistyped, expired or revoked.
          </p>
        )}
        <label className="stacked">
          Token
          <input
            type="password"
            required
            autoFocus
            autoComplete="off"
            pattern="\s*[!-~]+\s*"
            title="A token has no spaces or accented letters."
            value={token}
            onChange={(event) => setToken(event.target.value)}
          />
        </label>
        <label>
          <input type="checkbox" checked={remember} onChange={(event) => setRemember(event.target.checked)} />
          Stay signed in on this browser
        </label>
        <div className="line">
          <button className="button primary">Sign in</button>
          {onCancel && (
            <button type="button" className="button" onClick={onCancel}>
              Cancel
            </button>
          )}
        </div>
      </form>
    </main>
  );
}
