import { type CSSProperties, memo } from "react";
import { Link } from "../shell/router";
import { TROUBLES } from "../trust/troubles";
import { Icon } from "../ui/Icon";
import { Badge, KindIcon } from "../ui/kinds";
import { number } from "../ui/text";
import "./cards.css";
import type { Beyond, Card } from "./drawing";

/** Its name and place, shortened to fit. */
export interface Labels {
  name: string;
  place: string;
}

interface Props {
  card: Card;
  labels: Labels;
  selected: boolean;
  onSelect: (id: string) => void;
}

export const CardView = memo(function CardView({ card, labels, selected, onSelect }: Props) {
  const { id, shape, kind, name, to, press, color, troubles = [], listedBy } = card;
  const tone = color && CSS.supports("color", color) ? ({ "--stripe": color } as CSSProperties) : undefined;
  return (
    <div
      className={shape}
      data-card={id}
      data-kind={kind}
      data-start={card.start}
      data-fold={press && true}
      data-trouble={troubles[0] && TROUBLES[troubles[0]].tone}
      style={tone}
    >
      <button
        className="face"
        title={name}
        data-opens={id}
        aria-pressed={press ? undefined : selected}
        onClick={press ?? (() => onSelect(id))}
      >
        {shape === "pill" ? (
          <b className="clip">{labels.name}</b>
        ) : card.expressions ? (
          <Step {...card} {...labels} />
        ) : (
          <Face {...card} {...labels} />
        )}
      </button>
      {troubles.length > 0 && (
        <span className="marks">
          {troubles.map((trouble, place) => (
            <span key={trouble} data-tone={TROUBLES[trouble].tone} title={TROUBLES[trouble].label}>
              <Icon name={TROUBLES[trouble].icon} />
              <span className={place ? "unseen" : undefined}>{TROUBLES[trouble].label}</span>
            </span>
          ))}
        </span>
      )}
      {listedBy && (
        <button className="open" onClick={() => onSelect(listedBy)} aria-label="List them all" title="List them all">
          <Icon name="list" />
        </button>
      )}
      {to && (
        <Link className="open" to={to} aria-label={`Open ${name}`}>
          <Icon name="chevron" />
        </Link>
      )}
      {card.upstream && <Side side="upstream" name={name} {...card.upstream} />}
      {card.downstream && <Side side="downstream" name={name} {...card.downstream} />}
    </div>
  );
});

/** How many characters fit on a line of a card's name, where that is drawn largest. */
const LINE = 16;

/** Where a name breaks into two lines: after its qualifier, or else after another separator. */
function breakOf(name: string, qualifier: number): number | undefined {
  const breaks = [...name.matchAll(/[_./ -]/g)].map(({ index }) => index + 1);
  return [qualifier, ...breaks.toReversed()].find((at) => at <= LINE && name.length - at <= LINE);
}

function Face({ kind, name, place, counts }: Card) {
  const qualifier =
    kind === "DATASET" || kind === "TIME_SERIES" ? Math.max(name.lastIndexOf("/"), name.lastIndexOf(".")) + 1 : 0;
  const at = breakOf(name, qualifier) ?? 0;
  const part = (from: number, to: number) => (
    <>
      <span className="qualifier">{name.slice(from, Math.min(to, qualifier))}</span>
      {name.slice(Math.max(from, qualifier), to)}
    </>
  );
  return (
    <>
      <span className="kind">
        <Badge kind={kind} />
        {place && <small className="clip">{place}</small>}
      </span>
      <b data-lines={Math.min(3, Math.ceil(name.length / LINE))} data-broken={at > 0}>
        {part(0, at)}
        <wbr />
        {part(at, name.length)}
      </b>
      <small className="clip">{counts}</small>
    </>
  );
}

function Step({ kind, name, place, counts, expressions = [] }: Card) {
  return (
    <span className="step">
      <KindIcon kind={kind} />
      <span>
        {place && <small>{place}</small>}
        <b>{name}</b>
      </span>
      {counts && <small>{counts}</small>}
      {expressions.length > 0 && <code>{expressions.join("\n")}</code>}
    </span>
  );
}

function Side({ side, name, more, hidden, expand, collapse }: { side: string; name: string } & Beyond) {
  if (!more && !hidden && !collapse) return null;
  return (
    <span className={`side ${side}`} data-more={more > 0}>
      {collapse ? (
        <button onClick={collapse} aria-label={`Collapse ${side} of ${name}`}>
          −
        </button>
      ) : (
        more > 0 && (
          <button
            onClick={expand}
            aria-label={`+${number(more)}: expand ${side} of ${name}`}
            title={`${number(more)} more ${side}`}
          >
            +{number(more)}
          </button>
        )
      )}
      {hidden > 0 && (
        <span title={`${number(hidden)} ${side} hidden from you`}>
          <Icon name="lock" />
          {number(hidden)}
        </span>
      )}
    </span>
  );
}
