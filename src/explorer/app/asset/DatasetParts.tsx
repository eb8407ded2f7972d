// What the overview says of a dataset alone.
import type { CheckStatus, UsedFragment } from "../generated";
import { Items, List } from "../lists/List";
import { pageOf, useListing } from "../lists/listing";
import { assetAddress, Link } from "../shell/router";
import { useAsOf } from "../time/asOf";
import { CheckLine } from "../trust/troubles";
import { Facts, Tags, Time } from "../ui/Facts";
import { ColumnLink } from "../ui/links";
import { Section } from "../ui/Section";
import { Table } from "../ui/Table";
import { moment, number } from "../ui/text";
import type { Asset } from "./Overview";

interface Props {
  dataset: Extract<Asset, { checks: unknown }>;
}

const readsOf = ({ allReads, complete }: UsedFragment) => `${number(allReads)}${complete ? "" : " or more"}`;

export function Columns({ dataset: { id, columns } }: Props) {
  const listing = useListing(50, "columns");
  const past = useAsOf();
  const [typed, used] = [columns.some(({ dataType }) => dataType), !past && columns.some(({ usage }) => usage)];
  const described = columns.some(({ description, tags, markings }) => description || tags.length || markings.length);
  return (
    <List
      title="Columns"
      listing={listing}
      of={pageOf(listing, columns, ({ name, description, tags }) => [name, description, ...tags].join(" "))}
      filtered
      empty={past ? "None were known at that time." : "None are known."}
    >
      {(page) => (
        <Table
          label="Table of columns"
          columns={[
            "Name",
            typed && "Type",
            described && (past ? "About, today" : "About"),
            used && { name: "Reads", figure: true },
          ]}
        >
          {page.map(({ name, dataType, description, descriptionFrom, tags, markings, usage }) => (
            <tr key={name}>
              <td>
                <Link className="link" to={assetAddress(id, "fields", { field: name })}>
                  {name}
                </Link>
              </td>
              {typed && <td className="muted">{dataType?.toLowerCase()}</td>}
              {described && (
                <td className="prose">
                  <span className="line">
                    {description}
                    {descriptionFrom && (
                      <small>
                        from <ColumnLink column={descriptionFrom} />
                      </small>
                    )}
                    <Tags tags={tags} />
                    <Tags tags={markings} tone="warn" />
                  </span>
                </td>
              )}
              {used && <td className="figure">{usage && readsOf(usage)}</td>}
            </tr>
          ))}
        </Table>
      )}
    </List>
  );
}

const GRAVITY: CheckStatus[] = ["FAILED", "WARNED", "NOT_RUN", "PASSED"];

export function Checks({ dataset: { id, checks } }: Props) {
  const listing = useListing(10, "checks");
  const gravestFirst = checks.toSorted((a, b) => GRAVITY.indexOf(a.status) - GRAVITY.indexOf(b.status));
  const page = pageOf(listing, gravestFirst, ({ name, column }) => `${name} ${column?.name ?? ""}`);
  return (
    <List title="Checks" today listing={listing} of={page} filtered empty="It has none that you can see.">
      {(shown) => <Items of={shown}>{(check) => <CheckLine check={check} besides={id} />}</Items>}
    </List>
  );
}

export function Use({ dataset: { usage } }: Props) {
  if (!usage) {
    return (
      <Section title="Use" today>
        <p className="box remark">Not known: no imported query history covers it.</p>
      </Section>
    );
  }
  const { readers, lastReadAt, topReaders, periods } = usage;
  return (
    <Section title="Use" today>
      <Facts
        className="box padded"
        of={{
          Reads: readsOf(usage),
          Readers: readers > 0 && number(readers),
          "Last read": lastReadAt && <Time at={lastReadAt} />,
          "Most by": topReaders?.map(({ name, reads }) => `${name} (${number(reads)})`).join(", "),
          "History of":
            periods.length > 0 &&
            periods.map(({ since, until }, place) => (
              <p key={place}>{since && until ? `${moment(since)} to ${moment(until)}` : "An unknown time"}</p>
            )),
        }}
      />
    </Section>
  );
}
