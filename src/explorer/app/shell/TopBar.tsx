import { useQuery } from "@apollo/client/react";
import { Icon, Logo } from "../ui/Icon";
import { VIEWER } from "./queries";
import { Link } from "./router";
import { Search } from "./Search";
import { toggleTheme } from "./theme";

interface Props {
  withSearch: boolean;
  signedIn: boolean;
  onSignIn: () => void;
  onSignOut: () => void;
}

export function TopBar({ withSearch, signedIn, onSignIn, onSignOut }: Props) {
  const viewer = useQuery(VIEWER).data?.viewer;
  return (
    <header className="top-bar">
      <Link to="/" className="brand" aria-label="Headwater">
        <Logo />
        <span>Headwater</span>
      </Link>
      {withSearch && <Search />}
      <nav aria-label="Site">
        <Link to="/sql" className="button quiet">
          SQL
        </Link>
        <a href="/playground" className="button quiet">
          API
        </a>
        <button className="button quiet" onClick={toggleTheme} aria-label="Switch between light and dark">
          <Icon name="theme" />
        </button>
        {signedIn && viewer && <span className="muted clip">{viewer.principal?.name ?? "Shared link"}</span>}
        <button className="button" onClick={signedIn ? onSignOut : onSignIn}>
          {signedIn ? "Sign out" : "Sign in"}
        </button>
      </nav>
    </header>
  );
}
