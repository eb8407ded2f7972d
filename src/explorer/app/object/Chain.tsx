// The steps from a value back to where it came from, nearest first.
import { Fragment, type ReactNode } from "react";
import type {
  ColumnNameFragment,
  CommittedFragment,
  InputVersionFragment,
  OriginsFragment,
  SourceFragment,
  StepsFragment,
} from "../generated";
import { assetAddress, Link } from "../shell/router";
import { OriginList, Time, Value } from "../ui/Facts";
import { type Kind, KindIcon } from "../ui/kinds";
import { ColumnLink } from "../ui/links";
import { moment, number, words } from "../ui/text";
import { Credit } from "../versions/Credit";
import { Formulas, hasFormulas, Lag } from "./Formulas";

interface Props {
  source: SourceFragment | null | undefined;
  columns: ColumnNameFragment[];
  made?: StepsFragment;
  origins?: OriginsFragment | undefined;
  inputs?: InputVersionFragment[];
}

function Step({ kind, title, children }: { kind: Kind; title: string; children: ReactNode }) {
  return (
    <li>
      <KindIcon kind={kind} />
      <b className="caption">{title}</b>
      <div>{children}</div>
    </li>
  );
}

export function Chain({ source, columns, origins, made, inputs = [] }: Props) {
  const projected = source && "projection" in source ? source : undefined;
  const { projection, datasetVersion: version } = projected ?? {};
  const { row, rowOrigins } = source?.__typename === "ProjectionSource" ? source : {};
  const sync = version?.producer?.__typename === "Sync" ? version.producer : undefined;
  return (
    <ol className="chain">
      {source?.__typename === "IdentitySource" && (
        <Step kind="OBJECT" title="Primary key">
          It is what identifies the object.
        </Step>
      )}
      {source && "commit" in source && <Commit {...source.commit} edit={source.__typename === "EditSource"} />}
      {projection && (
        <Step kind="MAPPING" title={`${words(projection.role)} projection`}>
          <span className="line">
            {projection.name}
            {columns.length > 0 && <span className="muted">reads</span>}
            {columns.map((column) => (
              <ColumnLink key={column.id} column={column} />
            ))}
          </span>
        </Step>
      )}
      {row && (
        <Step kind="ROW" title="Row">
          <details>
            <summary>Line {number(row.line)}</summary>
            <dl className="cells">
              {Object.entries(row.data as object).map(([name, cell]) => (
                <Fragment key={name}>
                  <dt data-read={columns.some((column) => column.name === name)}>{name}</dt>
                  <dd>
                    <Value value={cell} />
                  </dd>
                </Fragment>
              ))}
            </dl>
          </details>
        </Step>
      )}
      {version && (
        <Step kind="DATASET" title="Version">
          <Link className="link" to={assetAddress(version.dataset.id, "versions", { version: String(version.number) })}>
            {version.dataset.name}
          </Link>
          , version {version.number}
          {version.inputs.length > 0 && (
            <p className="muted">
              Made from {version.inputs.map((input) => `${input.dataset.name} v${input.number}`).join(", ")}
            </p>
          )}
          <Lag version={version} />
        </Step>
      )}
      {version && (
        <Step kind="SYNC" title="Sync">
          {sync && words(sync.syncType)}
          {sync?.endedAt && `, ${moment(sync.endedAt)}`}
          <p>
            <Credit version={version} />
          </p>
        </Step>
      )}
      {made && hasFormulas(made) && (
        <Step kind="COLUMN" title="Computed as">
          <Formulas made={made} />
        </Step>
      )}
      {origins && (
        <Step kind="COLUMN" title="Origins">
          <OriginList origins={origins} />
        </Step>
      )}
      {inputs.map(
        ({ id, number: inputNumber, dataset, loadedIn }) =>
          loadedIn.length > 0 && (
            <Step
              key={id}
              kind={loadedIn.some((load) => load.credential || load.credentialRestricted) ? "CREDENTIAL" : "SYNC"}
              title="Input"
            >
              <Link className="link" to={assetAddress(dataset.id, "versions", { version: String(inputNumber) })}>
                {dataset.name}
              </Link>
              , version {inputNumber}
              {loadedIn.length > 1 && <p className="muted">Its rows came in several ways:</p>}
              {loadedIn.map((load) => (
                <p key={load.id}>
                  <Credit version={load} />
                  {load.id !== id && ` (version ${load.number})`}
                </p>
              ))}
            </Step>
          ),
      )}
      {!!origins?.restricted && version && (
        <Step kind="HIDDEN" title="Hidden input">
          You may not see some of its inputs, nor how their rows were fetched.
        </Step>
      )}
      {rowOrigins && rowOrigins.columns.length + rowOrigins.restricted > 0 && (
        <Step kind="COLUMN" title="Rows chosen by">
          <OriginList origins={rowOrigins} />
        </Step>
      )}
      {(!source || (projection && !version)) && (
        <Step kind="HIDDEN" title="Hidden">
          You may not see {source ? "the dataset behind it" : "where it comes from"}.
        </Step>
      )}
    </ol>
  );
}

function Commit({ edit, committedAt, requestedBy, action }: CommittedFragment & { edit: boolean }) {
  return (
    <Step kind={edit ? "EDIT" : "TIME_SERIES"} title={edit ? "Edit" : "Latest telemetry point"}>
      {requestedBy && (
        <>
          By <b>{requestedBy.name}</b> <span className="tag">{words(requestedBy.type)}</span>{" "}
        </>
      )}
      <Time at={committedAt} />
      {action && (
        <p className="muted">
          For the action <code>{action.action}</code>
          {action.run && `, run ${action.run}`}
        </p>
      )}
    </Step>
  );
}
