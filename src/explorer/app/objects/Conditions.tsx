// Adding and removing the conditions of a list of objects.
import { useRef, useState } from "react";
import { Icon } from "../ui/Icon";
import { needsValue, type Operator, OPERATORS, operatorsFor, setCriteria, setOrder, useCriteria } from "./criteria";
import type { Property } from "./Objects";

export function Conditions({ properties }: { properties: Property[] }) {
  const { criteria, order } = useCriteria();
  const [draft, setDraft] = useState({ field: "", operator: "", value: "" });
  const first = useRef<HTMLSelectElement>(null);
  const property = properties.find(({ name }) => name === draft.field) ?? properties[0];
  if (!property) return null;
  const operators = operatorsFor(property.dataType);
  const operator = operators.find((known) => known === draft.operator) ?? operators[0]!;
  const labelOf = (field: string) => properties.find(({ name }) => name === field)?.displayName ?? field;
  const removable = (text: string, remove: () => void) => (
    <button
      key={text}
      type="button"
      className="button removable"
      aria-label={`Remove: ${text}`}
      onClick={() => {
        first.current?.focus();
        remove();
      }}
    >
      <span className="clip">{text}</span> <Icon name="close" />
    </button>
  );
  return (
    <form
      className="line conditions"
      onSubmit={(event) => {
        event.preventDefault();
        setCriteria([...criteria, { field: property.name, operator, value: needsValue(operator) ? draft.value : "" }]);
        setDraft({ ...draft, value: "" });
      }}
    >
      <select
        ref={first}
        aria-label="Property"
        value={property.name}
        onChange={({ target }) => setDraft({ ...draft, field: target.value })}
      >
        {properties.map(({ name, displayName }) => (
          <option key={name} value={name}>
            {displayName}
          </option>
        ))}
      </select>
      <select
        aria-label="Comparison"
        value={operator}
        onChange={({ target }) => setDraft({ ...draft, operator: target.value })}
      >
        {operators.map((known: Operator) => (
          <option key={known} value={known}>
            {OPERATORS[known]}
          </option>
        ))}
      </select>
      {needsValue(operator) && (
        <input
          aria-label="Value"
          required
          placeholder={
            { DATE: "2026-12-31", TIMESTAMP: "2026-12-31T12:00Z", BOOLEAN: "true or false" }[
              property.dataType as string
            ]
          }
          value={draft.value}
          onChange={({ target }) => setDraft({ ...draft, value: target.value })}
        />
      )}
      <button className="button">Add condition</button>
      {criteria.map((criterion) =>
        removable(`${labelOf(criterion.field)} ${OPERATORS[criterion.operator]} ${criterion.value}`.trim(), () =>
          setCriteria(criteria.filter((other) => other !== criterion)),
        ),
      )}
      {order && removable(`Sorted by ${labelOf(order.field)}`, () => setOrder(null))}
    </form>
  );
}
