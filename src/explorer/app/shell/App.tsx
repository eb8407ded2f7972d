import { AssetPage } from "../asset/AssetPage";
import { Home } from "../home/Home";
import { Session } from "../session/Session";
import { lazyView } from "../ui/lazyView";
import { Boundary, Empty } from "../ui/States";
import { Link, usePath } from "./router";
import { TopBar } from "./TopBar";

const ObjectPage = lazyView(() => import("../object/ObjectPage"));
const SqlPage = lazyView(() => import("../sql/SqlPage"));

function Page({ path }: { path: string }) {
  const [, section, id, tab] = path.split("/");
  if (!section) return <Home />;
  if (section === "assets" && id) return <AssetPage key={id} id={id} tab={tab || "graph"} />;
  if (section === "object") return <ObjectPage />;
  if (section === "sql") return <SqlPage />;
  return (
    <Empty title="There is no such page">
      <Link to="/">Go to the start</Link>
    </Empty>
  );
}

export function App() {
  const path = usePath();
  return (
    <Session>
      <a className="skip" href="#main">
        Skip to the content
      </a>
      <TopBar withSearch={path !== "/"} />
      <main id="main" tabIndex={-1}>
        <Boundary resetOn={path}>
          <Page path={path} />
        </Boundary>
      </main>
    </Session>
  );
}
