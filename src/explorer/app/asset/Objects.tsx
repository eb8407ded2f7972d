import { useQuery } from "@apollo/client/react";
import { useState } from "react";
import { Link, navigate, objectAddress } from "../shell/router";
import { Value } from "../ui/Facts";
import { Pager, useCursor } from "../ui/Pager";
import { Empty, Pending } from "../ui/States";
import { count } from "../ui/text";
import { OBJECTS } from "./queries";

const SHOWN_PROPERTIES = 6;

export default function Objects({ type }: { type: string }) {
  const result = useQuery(OBJECTS, { variables: { type, first: 50, after: useCursor() } });
  const [key, setKey] = useState("");
  if (!result.data?.objectType) return <Pending of={result} />;
  const { objects, primaryKey, properties } = result.data.objectType;
  if (!objects.totalCount) return <Empty title="There are no objects">Sync a dataset that backs this type.</Empty>;
  const shown = properties.filter(({ id }) => id !== primaryKey.id).slice(0, SHOWN_PROPERTIES);
  return (
    <>
      <div className="toolbar">
        <form
          className="line"
          onSubmit={(event) => {
            event.preventDefault();
            navigate(objectAddress(type, key));
          }}
        >
          <label>
            Key <input required value={key} onChange={(event) => setKey(event.target.value)} />
          </label>
          <button className="button">Open</button>
        </form>
        <span className="end">{count(objects.totalCount, "object")}</span>
      </div>
      <div className="scroll">
        <div className="page">
          <div className="box">
            <table>
              <thead>
                <tr>
                  <th>{primaryKey.name}</th>
                  {shown.map(({ id, displayName }) => (
                    <th key={id}>{displayName}</th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {objects.nodes.map((object) => {
                  const values = new Map(Object.entries(object.properties as object));
                  return (
                    <tr key={object.id}>
                      <td>
                        <Link className="link" to={objectAddress(type, object.key)}>
                          {object.key}
                        </Link>
                      </td>
                      {shown.map(({ id, name }) => (
                        <td key={id}>{values.has(name) && <Value value={values.get(name)} />}</td>
                      ))}
                    </tr>
                  );
                })}
              </tbody>
            </table>
            <Pager page={objects} />
          </div>
        </div>
      </div>
    </>
  );
}
