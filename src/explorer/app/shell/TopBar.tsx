import { Account } from "../session/Session";
import { Icon, Logo } from "../ui/Icon";
import { Link } from "./router";
import { Search } from "../search/Search";
import { toggleTheme } from "./theme";

export function TopBar({ withSearch }: { withSearch: boolean }) {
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
        <Account />
      </nav>
    </header>
  );
}
