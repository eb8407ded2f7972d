// What is wrong with an asset, and the result of a check.
import type { CheckLineFragment, CheckStatus, TroubleKind, TroubleLineFragment } from "../generated";
import { Time } from "../ui/Facts";
import type { IconName } from "../ui/Icon";
import { AssetLink } from "../ui/links";
import { RunLine } from "../ui/Runs";
import { count } from "../ui/text";
import { Status, type Tone } from "../ui/Verdict";

export const TROUBLES: Record<TroubleKind, { label: string; tone: Tone; icon: IconName }> = {
  FAILED_RUN: { label: "Run failed", tone: "bad", icon: "sync" },
  FAILED_CHECK: { label: "Check failed", tone: "bad", icon: "alert" },
  OUT_OF_DATE: { label: "Out of date", tone: "warn", icon: "clock" },
  WARNED_CHECK: { label: "Check warned", tone: "warn", icon: "alert" },
};

/** The kinds among some troubles, the gravest first. */
export const kindsOf = (troubles: readonly { kind: TroubleKind }[]) =>
  (Object.keys(TROUBLES) as TroubleKind[]).filter((kind) => troubles.some((trouble) => trouble.kind === kind));

const RESULTS: Record<CheckStatus, [Tone, string]> = {
  PASSED: ["good", "passed"],
  WARNED: ["warn", "warned"],
  FAILED: ["bad", "failed"],
  NOT_RUN: ["unknown", "has not run"],
};

/** `besides` is the id of an asset that the page has already named. */
export function CheckLine({ check, besides }: { check: CheckLineFragment; besides?: string | undefined }) {
  const { name, status, at, failures, message, description, column, asset } = check;
  const [tone, result] = RESULTS[status];
  return (
    <>
      {asset.id !== besides && <AssetLink asset={asset} tab="overview" />}
      <Status tone={tone}>
        Check <code>{name}</code>{" "}
        {column && (
          <>
            on <code>{column.name}</code>{" "}
          </>
        )}
        {result} {!!failures && `for ${count(failures, "row")}${at ? ", " : ""}`}
        {at && <Time at={at} />}
      </Status>
      {description && <small>{description}</small>}
      {message && status !== "PASSED" && <p className={tone === "bad" ? "note bad" : "note"}>{message}</p>}
    </>
  );
}

export function TroubleLine({ trouble: { asset, check, run } }: { trouble: TroubleLineFragment }) {
  return (
    <>
      <AssetLink asset={asset} tab="overview" />
      {check ? (
        <CheckLine check={check} besides={asset.id} />
      ) : run ? (
        <RunLine run={run} besides={asset.id} />
      ) : (
        <Status tone="warn">Out of date: it lags behind its inputs, its SQL or its schedule</Status>
      )}
    </>
  );
}
