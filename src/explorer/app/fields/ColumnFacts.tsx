import { having, useAnswer } from "../api/answers";
import { useAsOf } from "../time/asOf";
import { Today } from "../time/Today";
import { Expressions, Facts, OriginList, Tags } from "../ui/Facts";
import { Answered, Hidden } from "../ui/States";
import { count, words } from "../ui/text";
import { formulasOf, qualified } from "./formulas";
import { COLUMN_FACTS } from "./queries";

/** How a stored column is made, by all of its writers, whichever of them the view has drawn. */
export function ColumnFacts({ id, name }: { id: string; name: string }) {
  const answer = useAnswer(COLUMN_FACTS, { id, name, asOf: useAsOf() }, ({ node }) => having(node, "column")?.column);
  return (
    <Answered of={answer} gone={<p className="muted">This column does not exist at this time.</p>}>
      {({ description, markings, origins, constants, countedRows, upstream: { nodes, restricted, pageInfo } }) => {
        const formulas = [
          ...formulasOf(nodes.map((edge) => ({ ...edge, source: qualified(edge.source) }))),
          ...countedRows.flatMap(({ expressions }) => expressions),
          ...constants,
        ];
        const flows = [...new Set(nodes.flatMap((edge) => edge.flows))];
        return (
          <Facts
            of={{
              About: (description || markings.length > 0) && (
                <span className="line">
                  {description} <Tags tags={markings} tone="warn" /> <Today />
                </span>
              ),
              "Made by": (formulas.length > 0 || restricted > 0) && (
                <span className="line">
                  <Expressions of={formulas} />
                  <Tags tags={flows.map(words)} />
                  {restricted > 0 && <Hidden>{count(restricted, "hidden input")}</Hidden>}
                  {pageInfo.hasNextPage && <small>These are of its first {count(nodes.length, "input")}.</small>}
                </span>
              ),
              Origins: <OriginList origins={origins} />,
            }}
          />
        );
      }}
    </Answered>
  );
}
