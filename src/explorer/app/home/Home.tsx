import { useAnswer } from "../api/answers";
import { List } from "../lists/List";
import { useListing } from "../lists/listing";
import { Search } from "../search/Search";
import { useViewer } from "../session/viewer";
import { assetAddress, Link, useTitle } from "../shell/router";
import { TimeNotice } from "../time/TimeBar";
import { KindIcon } from "../ui/kinds";
import { ObjectLink } from "../ui/links";
import { Answered, Empty } from "../ui/States";
import { count, joined } from "../ui/text";
import { Assets } from "./Assets";
import { Groups } from "./Groups";
import { Health } from "./Health";
import "./home.css";
import { ANYTHING, OBJECT_TYPES, SUMMARY } from "./queries";

export function Home() {
  useTitle(undefined);
  const anything = useAnswer(ANYTHING, {}, ({ assets }) => assets.nodes.length > 0);
  const summary = useAnswer(SUMMARY, {}, (data) => data.summary).data;
  const shared = useViewer()?.sharedObject;
  return (
    <>
      <TimeNotice />
      <div className="scroll">
        <div className="page">
          <section className="welcome">
            <Streams />
            <h1>Where does it come from?</h1>
            <Search />
            <p className="muted">
              {!!summary?.datasets &&
                joined(
                  count(summary.datasets, "dataset"),
                  count(summary.columns, "column"),
                  count(summary.edges, "edge"),
                  count(summary.columnEdges, "column edge"),
                )}
            </p>
          </section>
          {shared ? (
            <Empty title="This shared link opens one object">
              <ObjectLink object={shared} />
            </Empty>
          ) : (
            <Answered of={anything}>{(filled) => (filled ? <Contents /> : <Nothing />)}</Answered>
          )}
        </div>
      </div>
    </>
  );
}

function Streams() {
  return (
    <svg className="streams" viewBox="0 0 480 160" aria-hidden>
      {[8, 38, 66, 96, 124, 152].map((y, index) => (
        <g key={y}>
          <path d={`M${20 + (index % 3) * 34} ${y}H110C${230 + index * 8} ${y} 250 80 400 80H460`} />
          <circle cx={20 + (index % 3) * 34} cy={y} r="3.5" />
        </g>
      ))}
      <circle cx="460" cy="80" r="7" className="mouth" />
    </svg>
  );
}

function Contents() {
  return (
    <>
      <ObjectTypes />
      <div className="halves">
        <div className="stack sections">
          <Groups />
          <Assets kind="DATASET" size={25} />
        </div>
        <div className="stack sections health">
          <Health />
        </div>
      </div>
    </>
  );
}

function ObjectTypes() {
  const listing = useListing(15, "types");
  const page = useAnswer(OBJECT_TYPES, { search: listing.search, ...listing.page }, (data) => data.objectTypes);
  return (
    <List title="Object types" listing={listing} of={page} filtered>
      {(types) => (
        <div className="tiles">
          {types.map(({ id, name, objectCount, properties }) => (
            <Link key={id} to={assetAddress(id, "objects")}>
              <KindIcon kind="OBJECT_TYPE" />
              <b className="value">{name}</b>
              <small>{joined(count(objectCount, "object"), count(properties.length, "property", "properties"))}</small>
            </Link>
          ))}
        </div>
      )}
    </List>
  );
}

const FIRST_STEPS = `headwater import sql models/        # SQL files
headwater import dbt manifest.json  # a dbt project
headwater apply headwater.yaml      # files and object types`;

function Nothing() {
  const viewer = useViewer();
  if (!viewer) return null;
  if (!viewer.admin) return <Empty title="There is nothing that you can see">Ask an administrator for a grant.</Empty>;
  return (
    <section className="box padded stack">
      <h2>Nothing is loaded yet</h2>
      <p className="muted">Run one of these, then reload this page.</p>
      <pre tabIndex={0}>{FIRST_STEPS}</pre>
      <p>
        Or <Link to="/sql">paste a query</Link> to see its column lineage without storing anything.
      </p>
    </section>
  );
}
