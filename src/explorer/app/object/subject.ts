import { setParams, useParam } from "../shell/router";
import { useAsOf } from "../time/asOf";

/** The object that the address names, as the variables of a query. */
export const useObjectKey = () => ({ type: useParam("type") ?? "", key: useParam("key") ?? "" });

/** The same, with the chosen time. */
export function useObjectAt() {
  const asOf = useAsOf();
  return { ...useObjectKey(), past: asOf !== null, at: asOf ?? undefined };
}

/** Opens the details of one value, one link or the object's existence, and closes the others. */
export const choose = (chosen: { property?: string; link?: string; existence?: string }) =>
  setParams({ property: null, link: null, existence: null, ...chosen });

export const chooseNothing = () => choose({});
