// The address is the only state of a view, so every view can be shared and the back button works.
import { type ComponentProps, type MouseEvent, useEffect, useMemo, useSyncExternalStore } from "react";

export type Params = Record<string, string | readonly string[] | null | undefined>;

function subscribe(changed: () => void) {
  addEventListener("popstate", changed);
  return () => removeEventListener("popstate", changed);
}

export function usePath(): string {
  return useSyncExternalStore(subscribe, () => location.pathname);
}

export function useParams(): URLSearchParams {
  const search = useSyncExternalStore(subscribe, () => location.search);
  return useMemo(() => new URLSearchParams(search), [search]);
}

export function navigate(to: string, { replace = false } = {}) {
  if (to === location.pathname + location.search + location.hash) return;
  history[replace ? "replaceState" : "pushState"](null, "", to);
  dispatchEvent(new PopStateEvent("popstate"));
}

export function address(path: string, params: Params = {}, kept = ""): string {
  const search = new URLSearchParams(kept);
  for (const [name, value] of Object.entries(params)) {
    search.delete(name);
    for (const each of [value ?? []].flat()) search.append(name, each);
  }
  return search.size ? `${path}?${search}` : path;
}

/** Changes some parameters of this view and keeps the rest. Null removes one. */
export function setParams(params: Params, options?: { replace: boolean }) {
  navigate(address(location.pathname, params, location.search), options);
}

export type Tab = "overview" | "graph" | "fields" | "impact" | "diagram" | "objects";

export const assetAddress = (id: string, tab: Tab, params?: Params) => address(`/assets/${id}/${tab}`, params);

export const objectAddress = (type: string, key: string, params?: Params) =>
  address("/object", { type, key, ...params });

export function Link({ to, children, ...rest }: { to: string } & ComponentProps<"a">) {
  function follow(event: MouseEvent) {
    event.stopPropagation();
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to);
  }
  return (
    <a href={to} onClick={follow} {...rest}>
      {children}
    </a>
  );
}

export function useTitle(title: string | undefined) {
  useEffect(() => {
    document.title = title ? `${title} · Headwater` : "Headwater";
  }, [title]);
}
