import { HiddenLinks } from "../asset/TypeParts";
import { useIsCleared } from "../session/viewer";
import { useParams } from "../shell/router";
import { Tags, Value } from "../ui/Facts";
import { Panel } from "../ui/Panel";
import { Section } from "../ui/Section";
import { Hidden } from "../ui/States";
import { Chain } from "./Chain";
import { LinkPanel, Links } from "./Links";
import type { State, Subject } from "./ObjectPage";
import { PropertyPanel } from "./PropertyPanel";
import { SourceBadge } from "./SourceBadge";
import { choose, chooseNothing } from "./subject";

export function Values({ object, state: { lineage, properties } }: { object: Subject; state: State }) {
  const params = useParams();
  const isCleared = useIsCleared();
  const values = new Map(Object.entries(properties as object));
  const sourceOf = (source: { key: string } | null | undefined) =>
    lineage?.sources.find(({ key }) => key === source?.key);
  const explained = new Map(lineage?.properties.map((explanation) => [explanation.name, explanation]));
  const chosen = lineage && object.objectType.properties.find(({ name }) => name === params.get("property"));
  const link = params.get("link");
  return (
    <div className="split">
      <div className="scroll">
        <div className="page values">
          <Section title="Properties">
            <ul className="box lines">
              {object.objectType.properties.map(({ name, displayName, markings }) => {
                const why = explained.get(name);
                const shows = values.has(name) || isCleared(markings);
                return (
                  <li key={name} data-chosen={name === chosen?.name}>
                    <span className="line muted">
                      {displayName} <Tags tags={markings} tone="warn" />
                    </span>
                    {shows ? <Value value={values.get(name)} /> : <Hidden>No value that you are cleared for</Hidden>}
                    {lineage && shows && (
                      <button data-opens={`property ${name}`} onClick={() => choose({ property: name })}>
                        <span className="unseen">Explain {displayName}:</span>{" "}
                        {why ? <SourceBadge source={sourceOf(why.source)} /> : <small>Not set</small>}
                      </button>
                    )}
                  </li>
                );
              })}
              {lineage && (
                <li data-chosen={params.has("existence")}>
                  <i className="muted">The object itself</i>
                  <span />
                  <button data-opens="existence" onClick={() => choose({ existence: "1" })}>
                    <span className="unseen">Explain why it exists:</span>{" "}
                    <SourceBadge source={sourceOf(lineage.existence.source)} />
                  </button>
                </li>
              )}
            </ul>
          </Section>
          <Links incoming={false} />
          <Links incoming />
          <HiddenLinks {...object.objectType} />
        </div>
      </div>
      {chosen && isCleared(chosen.markings) ? (
        <PropertyPanel
          property={chosen}
          why={explained.get(chosen.name)}
          source={sourceOf(explained.get(chosen.name)?.source)}
        />
      ) : link ? (
        <LinkPanel id={link} />
      ) : (
        lineage &&
        params.has("existence") && (
          <Panel title="Why it exists" subject="existence" onClose={chooseNothing}>
            <Chain source={sourceOf(lineage.existence.source)} columns={lineage.existence.columns} />
          </Panel>
        )
      )}
    </div>
  );
}
