// Choosing the time, with the instants at which what is shown changed.
import { useEffect, useRef, useState } from "react";
import type { Answer } from "../api/answers";
import { useParam } from "../shell/router";
import { Icon } from "../ui/Icon";
import { count, moment, number } from "../ui/text";
import { isLater, microseconds, setAsOf, useAsOf } from "./asOf";
import "./time.css";

export interface Changes {
  /** Newest first. */
  moments: { at: string; what: string }[];
  /** Whether there may be others. */
  partial: boolean;
}

function wallClock(instant: string): string {
  const time = new Date(instant);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/** One button for both ways, so that the keyboard stays where it is. */
export function TimeButton() {
  const chosen = useParam("at") !== null;
  return (
    <button className="button" onClick={() => setAsOf(chosen ? null : new Date().toISOString())}>
      <Icon name="clock" /> {chosen ? "Back to now" : "Go back in time"}
    </button>
  );
}

/** On a page that has no past. */
export function TimeNotice() {
  const asOf = useAsOf();
  return (
    asOf && (
      <div className="time-bar">
        <span>This page shows today. Its links open as of {moment(asOf)}.</span>
        <TimeButton />
      </div>
    )
  );
}

export function TimeBar({ changes }: { changes: Answer<Changes> }) {
  const [text, asOf] = [useParam("at"), useAsOf()];
  if (text === null) return null;
  if (!asOf) return <p className="time-bar">“{text}” is not a time, so this shows today.</p>;
  return (
    <div className="time-bar" role="group" aria-label="Time">
      <Clock asOf={asOf} />
      {changes.error ? (
        <span role="alert">The times of changes could not be loaded. {changes.error.message}</span>
      ) : (
        changes.data && <Moments asOf={asOf} {...changes.data} />
      )}
    </div>
  );
}

function Clock({ asOf }: { asOf: string }) {
  // Kept apart from the address, since a date that is half typed is no instant yet.
  const [typed, setTyped] = useState<string | null>(null);
  const typing = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => () => clearTimeout(typing.current), []);
  return (
    <label>
      As of
      <input
        type="datetime-local"
        step={1}
        max="9999-12-31T23:59"
        value={typed ?? wallClock(asOf)}
        onChange={({ target: { value } }) => {
          setTyped(value);
          clearTimeout(typing.current);
          if (!value || value.startsWith("0")) return;
          typing.current = setTimeout(() => {
            setAsOf(new Date(value).toISOString(), { replace: true });
            setTyped(null);
          }, 200);
        }}
        onBlur={() => setTyped(null)}
      />
    </label>
  );
}

function Moments({ asOf, moments, partial }: Changes & { asOf: string }) {
  if (!moments.length) return <span>{partial ? "No change was found." : "No change is recorded."}</span>;
  const last = moments.find(({ at }) => !isLater(at, asOf));
  const earlier = last && moments.find(({ at }) => isLater(last.at, at));
  const later = moments.findLast(({ at }) => isLater(at, asOf));
  const step = (name: string, icon: "back" | "chevron", to: { at: string } | undefined) => (
    <button className="button" aria-label={name} title={name} aria-disabled={!to} onClick={() => to && setAsOf(to.at)}>
      <Icon name={icon} />
    </button>
  );
  return (
    <>
      <span className="moments">
        {step("Earlier change", "back", earlier)}
        <select
          aria-label="Last change by then"
          value={last?.at ?? ""}
          onChange={({ target }) => setAsOf(target.value)}
        >
          {moments.map(({ at, what }) => (
            <option key={at} value={at}>
              {moment(at)}: {what}
            </option>
          ))}
          {!last && <option value="">{partial ? "Before the changes listed" : "Before the first change"}</option>}
        </select>
        {step("Later change", "chevron", later)}
      </span>
      <Strip asOf={asOf} times={moments.map(({ at }) => at)} />
      <small>{partial ? `${number(moments.length)} changes, and maybe more` : count(moments.length, "change")}</small>
    </>
  );
}

function Strip({ asOf, times }: { asOf: string; times: string[] }) {
  const all = [asOf, ...times].map(microseconds);
  const [from, to] = [Math.min(...all), Math.max(...all)];
  const placeOf = (time: string) => `${2 + (96 * (microseconds(time) - from)) / (to - from || 1)}%`;
  return (
    <svg className="strip" aria-hidden>
      <line x1="0" x2="100%" y1="12" y2="12" />
      {times.map((at) => (
        <line key={at} className="tick" x1={placeOf(at)} x2={placeOf(at)} y1="5" y2="19" />
      ))}
      <circle cx={placeOf(asOf)} cy="12" r="4" />
    </svg>
  );
}
