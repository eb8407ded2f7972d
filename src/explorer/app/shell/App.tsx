import { type MouseEvent, useEffect, useRef } from "react";
import { AssetPage } from "../asset/AssetPage";
import { GroupPage } from "../home/Assets";
import { Home } from "../home/Home";
import { SearchPage } from "../search/SearchPage";
import { Session } from "../session/Session";
import { lazyView } from "../ui/lazyView";
import { Boundary, Empty } from "../ui/States";
import { Link, useParams, usePath } from "./router";
import { TopBar } from "./TopBar";

const ObjectPage = lazyView(() => import("../object/ObjectPage"));
const SqlPage = lazyView(() => import("../sql/SqlPage"));

function Page({ path }: { path: string }) {
  const [, section, id, tab] = path.split("/");
  if (!section) return <Home />;
  if (section === "assets") return id ? <AssetPage id={id} tab={tab || "graph"} /> : <GroupPage />;
  if (section === "object") return <ObjectPage />;
  if (section === "search") return <SearchPage />;
  if (section === "sql") return <SqlPage />;
  return (
    <Empty title="There is no such page" whole>
      <Link to="/">Go to the start</Link>
    </Empty>
  );
}

export function App() {
  const path = usePath();
  const params = useParams();
  const main = useRef<HTMLElement>(null);
  // A page about another thing starts afresh, so nothing of the last one shows under the new address.
  const subject = JSON.stringify([path.split("/", 3), params.get("type"), params.get("key")]);

  // The link that was followed has gone with its page, and the keyboard goes on from the new one.
  const shown = useRef(subject);
  useEffect(() => {
    if (shown.current !== subject && document.activeElement === document.body) main.current?.focus();
    shown.current = subject;
  }, [subject]);

  function skip(event: MouseEvent) {
    // The address stays as it is, since the SQL page keeps its text in the fragment.
    event.preventDefault();
    main.current?.focus();
  }

  return (
    <Session>
      <a className="skip" href="#main" onClick={skip}>
        Skip to the content
      </a>
      <TopBar withSearch={path !== "/"} />
      <main id="main" ref={main} tabIndex={-1}>
        <Boundary key={subject} resetOn={path}>
          <Page path={path} />
        </Boundary>
      </main>
    </Session>
  );
}
