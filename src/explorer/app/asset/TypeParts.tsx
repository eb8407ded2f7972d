// What the overview says of an object type alone.
import { List } from "../lists/List";
import { pageOf, useListing } from "../lists/listing";
import { Tags } from "../ui/Facts";
import { AssetLink, ColumnLink } from "../ui/links";
import { Hidden } from "../ui/States";
import { Table } from "../ui/Table";
import { count, words } from "../ui/text";
import type { Asset } from "./Overview";

interface Props {
  type: Extract<Asset, { linkTypes: unknown }>;
}

export function Properties({ type: { properties } }: Props) {
  const listing = useListing(50, "properties");
  return (
    <List title="Properties" today listing={listing} of={pageOf(listing, properties, ({ name }) => name)} filtered>
      {(page) => (
        <Table label="Table of properties" columns={["Name", "Type", "Read from"]}>
          {page.map(({ name, propertyType, markings, columns }) => (
            <tr key={name}>
              <td>
                {name} <Tags tags={markings} tone="warn" />
              </td>
              <td className="muted">{propertyType.toLowerCase()}</td>
              <td className="prose">
                <span className="line">
                  {columns.map((column) => (
                    <ColumnLink key={column.id} column={column} />
                  ))}
                </span>
              </td>
            </tr>
          ))}
        </Table>
      )}
    </List>
  );
}

export function LinkTypes({ type: { linkTypes } }: Props) {
  const listing = useListing(10, "links");
  return (
    <List title="Links" today listing={listing} of={pageOf(listing, linkTypes, ({ name }) => name)} filtered>
      {(page) => (
        <Table label="Table of links" columns={["Name", "From", "To", "Cardinality"]}>
          {page.map(({ name, source, target, cardinality }) => (
            <tr key={`${source.id} ${name}`}>
              <td>{name}</td>
              <td>
                <AssetLink asset={source} tab="overview" />
              </td>
              <td>
                <AssetLink asset={target} tab="overview" />
              </td>
              <td className="muted">{words(cardinality)}</td>
            </tr>
          ))}
        </Table>
      )}
    </List>
  );
}

export function HiddenLinks({ restrictedLinkTypes }: { restrictedLinkTypes: number }) {
  return restrictedLinkTypes > 0 && <Hidden>{count(restrictedLinkTypes, "kind")} of link hidden from you</Hidden>;
}
