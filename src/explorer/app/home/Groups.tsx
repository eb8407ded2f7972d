// The estate by schema.
import { partOf, useAnswer } from "../api/answers";
import type { GroupNameFragment } from "../generated";
import { Few, List } from "../lists/List";
import { pageOf, useListing } from "../lists/listing";
import { address, Link } from "../shell/router";
import { grouped } from "../ui/grouped";
import { KindIcon, KINDS } from "../ui/kinds";
import { placeOf } from "../ui/links";
import { Table } from "../ui/Table";
import { number } from "../ui/text";
import { Status } from "../ui/Verdict";
import { GROUPS } from "./queries";

export const groupName = ({ kind, schema }: GroupNameFragment) =>
  schema || (kind === "DATASET" ? "Without a schema" : `${KINDS[kind].label}s`);

const groupAddress = ({ kind, namespace, schema }: GroupNameFragment) =>
  address("/assets", { kind, namespace, schema: schema ?? "" });

export function Groups() {
  const listing = useListing(10, "schemas");
  const answer = useAnswer(GROUPS, { health: false }, (data) => data.rollup);
  // Asked apart, since in a large estate the problems take far longer to count than the assets.
  const health = useAnswer(GROUPS, { health: true }, (data) => data.rollup.groups);
  const troubled = new Map(health.data?.map((group) => [groupAddress(group), group.troubledAssets]));
  const isTroubled = (group: GroupNameFragment) => Number(!!troubled.get(groupAddress(group)));
  const inputs = grouped(answer.data?.edges ?? [], ({ target }) => groupAddress(target));
  const page = partOf(
    answer,
    ({ groups }) =>
      pageOf(
        listing,
        groups.toSorted((a, b) => isTroubled(b) - isTroubled(a)),
        (group) => `${groupName(group)} ${group.namespace}`,
      ).data,
  );
  return (
    <List
      title="By schema"
      listing={listing}
      of={page}
      filtered
      empty="None that you can see."
      above={
        answer.data?.truncated && (
          <p className="note">
            These are the {number(answer.data.groups.length)} largest. Search finds the assets of the others.
          </p>
        )
      }
    >
      {(groups) => (
        <Table
          label="Table of schemas"
          columns={["Schema or kind", { name: "Assets", figure: true }, "With problems", "Reads from"]}
        >
          {groups.map((group) => (
            <tr key={groupAddress(group)}>
              <td className="name">
                <Link className="named" to={groupAddress(group)}>
                  <KindIcon kind={group.kind} />
                  <span>
                    {groupName(group)} <small>{placeOf(group)}</small>
                  </span>
                </Link>
              </td>
              <td className="figure">{number(group.assetCount)}</td>
              <td>
                <Troubled count={troubled.get(groupAddress(group))} pending={health.stale} />
              </td>
              <td>
                <Few>
                  {(inputs.get(groupAddress(group)) ?? []).map(({ source }) => (
                    <Link
                      key={groupAddress(source)}
                      className="chip"
                      to={groupAddress(source)}
                      title={source.namespace}
                    >
                      {groupName(source)}
                    </Link>
                  ))}
                </Few>
              </td>
            </tr>
          ))}
        </Table>
      )}
    </List>
  );
}

function Troubled({ count, pending }: { count: number | undefined; pending: boolean }) {
  if (count) return <Status tone="bad">{number(count)}</Status>;
  return <span className="muted">{count ?? (pending ? "Counting…" : "Could not tell")}</span>;
}
