import type { LinksFragment, ObjectQuery, SourceFragment } from "../generated";
import { Link, objectAddress, setParams, useParams } from "../shell/router";
import { Tags, Value } from "../ui/Facts";
import { Badge } from "../ui/kinds";
import { Panel } from "../ui/Panel";
import { number } from "../ui/text";
import { Chain } from "./Chain";
import "./object.css";
import { PropertyPanel } from "./PropertyPanel";

type Thing = NonNullable<ObjectQuery["object"]>;

const choose = (chosen: { property?: string; link?: string; existence?: string }) =>
  setParams({ property: null, link: null, existence: null, ...chosen });

const close = () => choose({});

function SourceBadge({ source }: { source: SourceFragment | null | undefined }) {
  switch (source?.__typename) {
    case "ProjectionSource":
      return (
        <Badge kind={source.datasetVersion ? "DATASET" : "MAPPING"}>
          {source.datasetVersion?.dataset.name ?? source.projection?.name ?? "A dataset"}
        </Badge>
      );
    case "EditSource":
      return (
        <Badge kind="EDIT">
          {source.commit.requestedBy ? `Edited by ${source.commit.requestedBy.name}` : "Edited"}
        </Badge>
      );
    case "TelemetrySource":
      return <Badge kind="TIME_SERIES">Telemetry</Badge>;
    case "IdentitySource":
      return <Badge kind="OBJECT">Primary key</Badge>;
    default:
      return <Badge kind="HIDDEN" />;
  }
}

export function Values({ object }: { object: Thing }) {
  const params = useParams();
  const { lineage } = object;
  const values = new Map(Object.entries(object.properties as object));
  const sourceOf = (source: { key: string } | null | undefined) =>
    lineage?.sources.find(({ key }) => key === source?.key);
  const explained = new Map(lineage?.properties.map((each) => [each.name, each]));
  const property = explained.get(params.get("property") ?? "");
  const link = [...object.outgoing.nodes, ...object.incoming.nodes].find(({ id }) => id === params.get("link"));
  return (
    <div className="split">
      <div className="scroll">
        <div className="page values">
          <section className="stack" aria-label="Properties">
            <h2>Properties</h2>
            <ul className="box">
              {object.objectType.properties.map(({ name, displayName, markings }) => {
                const why = explained.get(name);
                return (
                  <li key={name} data-chosen={!!why && why === property}>
                    <span className="line muted">
                      {displayName} <Tags tags={markings} tone="warn" />
                    </span>
                    {why || values.has(name) || !markings.length ? (
                      <Value value={values.get(name)} />
                    ) : (
                      <span className="muted">No value that you are cleared for</span>
                    )}
                    {why && (
                      <button aria-label={`Explain ${displayName}`} onClick={() => choose({ property: name })}>
                        <SourceBadge source={sourceOf(why.source)} />
                      </button>
                    )}
                  </li>
                );
              })}
              {lineage && (
                <li data-chosen={params.has("existence")}>
                  <i className="muted">The object itself</i>
                  <span />
                  <button aria-label="Explain why it exists" onClick={() => choose({ existence: "1" })}>
                    <SourceBadge source={sourceOf(lineage.existence.source)} />
                  </button>
                </li>
              )}
            </ul>
          </section>
          <Links title="Links" end="target" chosen={link?.id} {...object.outgoing} />
          <Links title="Linked from" end="source" chosen={link?.id} {...object.incoming} />
        </div>
      </div>
      {property ? (
        <PropertyPanel property={property} source={sourceOf(property.source)} onClose={close} />
      ) : link?.lineage ? (
        <Panel title={`Why it is linked by ${link.linkType.name}`} onClose={close}>
          <Chain source={link.lineage.existence.source} columns={link.lineage.existence.columns} />
        </Panel>
      ) : (
        lineage &&
        params.has("existence") && (
          <Panel title="Why it exists" onClose={close}>
            <Chain source={sourceOf(lineage.existence.source)} columns={lineage.existence.columns} />
          </Panel>
        )
      )}
    </div>
  );
}

interface LinksProps extends LinksFragment {
  title: string;
  end: "source" | "target";
  chosen: string | undefined;
}

function Links({ title, end, chosen, nodes, totalCount }: LinksProps) {
  if (!nodes.length) return null;
  return (
    <section className="stack" aria-label={title}>
      <h2>
        {title}{" "}
        {totalCount > nodes.length && (
          <small>
            the first {nodes.length} of {number(totalCount)}
          </small>
        )}
      </h2>
      <ul className="box">
        {nodes.map(({ id, linkType, lineage, [end]: other }) => (
          <li key={id} data-chosen={id === chosen}>
            <span className="muted">{linkType.name}</span>
            <span>
              <Link className="link" to={objectAddress(other.objectType.name, other.key)}>
                {other.title ?? other.key}
              </Link>{" "}
              <small>{other.objectType.name}</small>
            </span>
            {lineage && (
              <button
                aria-label={`Explain the link ${linkType.name} with ${other.key}`}
                onClick={() => choose({ link: id })}
              >
                <SourceBadge source={lineage.existence.source} />
              </button>
            )}
          </li>
        ))}
      </ul>
    </section>
  );
}
