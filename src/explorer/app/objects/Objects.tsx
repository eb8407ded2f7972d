import { useAnswer } from "../api/answers";
import type { TypeQuery } from "../generated";
import { List } from "../lists/List";
import { useListing } from "../lists/listing";
import { useIsCleared, useViewer } from "../session/viewer";
import { Link, navigate, objectAddress } from "../shell/router";
import { textOf } from "../ui/Facts";
import { ObjectLink } from "../ui/links";
import { Answered, Empty, Hidden } from "../ui/States";
import { type Heading, Table } from "../ui/Table";
import { Conditions } from "./Conditions";
import { conditionOf, setOrder, useCriteria } from "./criteria";
import "./objects.css";
import { OBJECTS, TYPE } from "./queries";

type Type = NonNullable<TypeQuery["objectType"]>;
export type Property = Type["properties"][number];

export default function Objects({ type }: { type: string }) {
  const shared = useViewer()?.sharedObject;
  const gone = (
    <Empty title="You may not list these objects">
      {shared && (
        <>
          This shared link opens only <ObjectLink object={shared} />
        </>
      )}
    </Empty>
  );
  return (
    <Answered of={useAnswer(TYPE, { type }, (data) => data.objectType)} gone={gone}>
      {(found) => (
        <div className="scroll">
          <div className="page wide">
            <ObjectList type={found} />
          </div>
        </div>
      )}
    </Answered>
  );
}

const isFigure = ({ dataType }: Property) => dataType === "NUMBER" || dataType === "INTEGER";

function ObjectList({ type }: { type: Type }) {
  const listing = useListing(50);
  const { criteria, order } = useCriteria();
  const isCleared = useIsCleared();
  const asked = { search: listing.search, where: criteria.map(conditionOf), orderBy: order && [order] };
  const page = useAnswer(OBJECTS, { type: type.name, ...asked, ...listing.page }, (data) => data.objectType?.objects);
  const rank = ({ name }: Property) => (name === type.primaryKey.name ? 0 : name === type.titleProperty?.name ? 1 : 2);
  const properties = type.properties.toSorted((a, b) => rank(a) - rank(b));

  function headingOf(property: Property): Heading {
    const { name, displayName, dataType, markings } = property;
    if (!isCleared(markings) || dataType === "JSON") return { name: displayName };
    const sort = order?.field === name ? (order.descending ? "descending" : "ascending") : undefined;
    const button = <button onClick={() => setOrder(name, sort === "ascending")}>{displayName}</button>;
    return { name: button, sort, figure: rank(property) > 0 && isFigure(property) };
  }

  return (
    <List
      title="Objects"
      today
      listing={listing}
      of={page}
      filtered="always"
      empty={
        criteria.length ? "No object meets these conditions." : "There are none. Sync a dataset that backs this type."
      }
      actions={<OpenByKey type={type.name} />}
      above={<Conditions properties={properties.filter(({ markings }) => isCleared(markings))} />}
    >
      {(objects) => (
        <Table label="Table of objects" columns={properties.map(headingOf)}>
          {objects.map((object) => {
            const values = new Map(Object.entries(object.properties as object));
            return (
              <tr key={object.key} className="object-row">
                <td>
                  <Link className="link" to={objectAddress(type.name, object.key)}>
                    {object.key}
                  </Link>
                </td>
                {properties.slice(1).map((property) => {
                  const text = textOf(values.get(property.name) ?? "");
                  return (
                    <td key={property.name} className={isFigure(property) ? "figure" : "cell"} title={text}>
                      {text || isCleared(property.markings) ? text : <Hidden>Hidden</Hidden>}
                    </td>
                  );
                })}
              </tr>
            );
          })}
        </Table>
      )}
    </List>
  );
}

/** The list has only today's objects. By its key, one that is gone opens too. */
function OpenByKey({ type }: { type: string }) {
  return (
    <form className="line by-key" action={(form) => navigate(objectAddress(type, String(form.get("key"))))}>
      <label>
        Key <input name="key" required autoComplete="off" />
      </label>
      <button className="button">Open</button>
    </form>
  );
}
