// The address is the only state of a view, so every view can be shared and the back button works.
import { type ComponentProps, type MouseEvent, useEffect, useMemo, useSyncExternalStore } from "react";

export type Params = Record<string, string | readonly string[] | null | undefined>;

function subscribe(changed: () => void) {
  addEventListener("popstate", changed);
  return () => removeEventListener("popstate", changed);
}

export const currentParams = () => new URLSearchParams(location.search);

export function usePath(): string {
  return useSyncExternalStore(subscribe, () => location.pathname);
}

export function useParams(): URLSearchParams {
  const search = useSyncExternalStore(subscribe, () => location.search);
  return useMemo(() => new URLSearchParams(search), [search]);
}

export function useParam(name: string): string | null {
  return useSyncExternalStore(subscribe, () => currentParams().get(name));
}

function show(to: string, { replace = false } = {}) {
  if (to === location.pathname + location.search + location.hash) return;
  history[replace ? "replaceState" : "pushState"](null, "", to);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Every way to another view goes through this, so none can drop the chosen time. */
function keepingTime(to: string, at: string | null): string {
  if (!at) return to;
  const { pathname, search, searchParams, hash } = new URL(to, location.origin);
  return searchParams.has("at") ? to : address(pathname, { at }, search) + hash;
}

export const navigate = (to: string) => show(keepingTime(to, currentParams().get("at")));

export function address(path: string, params: Params = {}, kept = ""): string {
  const search = new URLSearchParams(kept);
  for (const [name, value] of Object.entries(params)) {
    search.delete(name);
    for (const item of [value ?? []].flat()) search.append(name, item);
  }
  return search.size ? `${path}?${search}` : path;
}

/** Changes some parameters of this view and keeps the rest. Null removes one. */
export function setParams(params: Params, options?: { replace: boolean }) {
  show(address(location.pathname, params, location.search) + location.hash, options);
}

export type Tab = "overview" | "graph" | "fields" | "trace" | "impact" | "versions" | "diagram" | "objects";

export const assetAddress = (id: string, tab: Tab, params?: Params) => address(`/assets/${id}/${tab}`, params);

export const objectAddress = (type: string, key: string, params?: Params) =>
  address("/object", { type, key, ...params });

export function Link({ to, children, ...rest }: { to: string } & ComponentProps<"a">) {
  const href = keepingTime(to, useParam("at"));
  function follow(event: MouseEvent) {
    event.stopPropagation();
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    show(href);
  }
  return (
    <a href={href} onClick={follow} {...rest}>
      {children}
    </a>
  );
}

export function useTitle(title: string | undefined) {
  useEffect(() => {
    document.title = title ? `${title} · Headwater` : "Headwater";
  }, [title]);
}
