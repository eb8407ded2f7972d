import { type CSSProperties, memo } from "react";
import { Link } from "../shell/router";
import { Icon } from "../ui/Icon";
import { Badge, KINDS } from "../ui/kinds";
import { number } from "../ui/text";
import type { Beyond, Card } from "./drawing";

interface Props {
  card: Card;
  selected: boolean;
  onSelect: (id: string) => void;
}

export const CardView = memo(function CardView({ card, selected, onSelect }: Props) {
  const { id, shape, kind, name, to, press, color } = card;
  const tone = color && CSS.supports("color", color) ? ({ "--stripe": color } as CSSProperties) : undefined;
  return (
    <div
      className={shape}
      data-card={id}
      data-kind={kind}
      data-start={card.start}
      data-fold={press && true}
      style={tone}
    >
      <button
        className="face"
        title={name}
        aria-label={press ? name : `${KINDS[kind].label} ${name}`}
        aria-pressed={press ? undefined : selected}
        onClick={press ?? (() => onSelect(id))}
      >
        {shape === "card" ? <Face {...card} /> : <b className="clip">{name}</b>}
      </button>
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

function Face({ kind, name, place, counts }: Card) {
  // The end of a qualified name tells most, so the qualifier is what gets cut.
  const cut =
    kind === "DATASET" || kind === "TIME_SERIES" ? Math.max(name.lastIndexOf("/"), name.lastIndexOf(".")) + 1 : 0;
  return (
    <>
      <span className="kind">
        <Badge kind={kind} />
        {place && <small className="clip">{place}</small>}
      </span>
      <b>
        {cut > 0 && <span className="clip qualifier">{name.slice(0, cut)}</span>}
        <span className="clip">{name.slice(cut)}</span>
      </b>
      <small className="clip">{counts}</small>
    </>
  );
}

function Side({ side, name, more, hidden, expand, collapse }: { side: string; name: string } & Beyond) {
  if (!more && !hidden && !collapse) return null;
  return (
    <span className={`side ${side}`}>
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
