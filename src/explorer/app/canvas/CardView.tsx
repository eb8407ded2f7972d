import { type CSSProperties, memo } from "react";
import { Link } from "../shell/router";
import { TROUBLES } from "../trust/troubles";
import { Icon } from "../ui/Icon";
import { Badge, KindIcon, KINDS } from "../ui/kinds";
import { number } from "../ui/text";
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
        aria-label={
          press ? name : `${KINDS[kind].label} ${card.expressions && card.place ? `${card.place}.` : ""}${name}`
        }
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

/** How many characters fit on a line of a card's name, from near and from a middle distance. */
const LINE = { near: 22, middle: 15 };

function Face({ kind, name, place, counts }: Card) {
  const cut =
    kind === "DATASET" || kind === "TIME_SERIES" ? Math.max(name.lastIndexOf("/"), name.lastIndexOf(".")) + 1 : 0;
  const longerPart = Math.max(cut, name.length - cut);
  return (
    <>
      <span className="kind">
        <Badge kind={kind} />
        {place && <small className="clip">{place}</small>}
      </span>
      <b data-lines={Math.min(3, Math.ceil(name.length / LINE.middle))}>
        <span className="qualifier">{name.slice(0, cut)}</span>
        <span data-fits={longerPart <= LINE.middle ? "always" : longerPart <= LINE.near ? "near" : undefined}>
          {name.slice(cut)}
        </span>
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
        <small className="clip">{place}</small>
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
          <button onClick={expand} aria-label={`Expand ${side} of ${name}`} title={`${number(more)} more ${side}`}>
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
