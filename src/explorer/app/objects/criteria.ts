// The conditions and the order of a list of objects, as the address holds them.
import type { Condition, Ordering, PropertyType } from "../generated";
import { firstPages } from "../lists/listing";
import { setParams, useParams } from "../shell/router";

export const OPERATORS = {
  eq: "is",
  ne: "is not",
  contains: "contains",
  startsWith: "starts with",
  gt: ">",
  gte: "≥",
  lt: "<",
  lte: "≤",
  empty: "has no value",
  filled: "has a value",
};

export type Operator = keyof typeof OPERATORS;

export interface Criterion {
  field: string;
  operator: Operator;
  /** As typed. The API reads it as the property's type, so no digit is lost on the way. */
  value: string;
}

export const needsValue = (operator: Operator) => operator !== "empty" && operator !== "filled";

export function operatorsFor(type: PropertyType): Operator[] {
  if (type === "TEXT") return ["contains", "eq", "ne", "startsWith", "gte", "lt", "empty", "filled"];
  if (type === "JSON") return ["empty", "filled"];
  return type === "BOOLEAN"
    ? ["eq", "ne", "empty", "filled"]
    : ["eq", "ne", "gt", "gte", "lt", "lte", "empty", "filled"];
}

export const conditionOf = ({ field, operator, value }: Criterion): Condition =>
  needsValue(operator) ? { field, [operator]: value } : { field, isNull: operator === "empty" };

/** Each is `where=FIELD:OPERATOR:VALUE`. The order is `sort=FIELD`, with `descending` for the other way. */
export function useCriteria(): {
  criteria: Criterion[];
  order: Required<Pick<Ordering, "field" | "descending">> | null;
} {
  const params = useParams();
  const form = new RegExp(`^(.+?):(${Object.keys(OPERATORS).join("|")}):(.*)$`, "s");
  const criteria = params.getAll("where").flatMap((text) => {
    const [, field, operator, value] = form.exec(text) ?? [];
    return field ? { field, operator: operator as Operator, value: value! } : [];
  });
  const field = params.get("sort");
  return { criteria, order: field ? { field, descending: params.has("descending") } : null };
}

export function setCriteria(criteria: Criterion[]) {
  setParams({ ...firstPages(), where: criteria.map(({ field, operator, value }) => `${field}:${operator}:${value}`) });
}

export function setOrder(field: string | null, descending = false) {
  setParams({ ...firstPages(), sort: field, descending: descending ? "1" : null });
}
