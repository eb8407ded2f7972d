// React's `lazy` holds a loaded view back for up to 300 ms, so that its fallback does not flash.
import { type ComponentType, useEffect, useState } from "react";
import { Failure, Loading } from "./States";

const AHEAD_MILLISECONDS = 1000;

/** A view whose code is fetched when it is first shown, or else once the first page has had its turn. */
export function lazyView<Props extends object>(fetchCode: () => Promise<{ default: ComponentType<Props> }>) {
  let fetched: { View: ComponentType<Props> } | undefined;
  const load = () => fetchCode().then((code) => (fetched = { View: code.default }));
  // A failure here shows when the view is asked for.
  setTimeout(() => load().catch(() => {}), AHEAD_MILLISECONDS);

  return function LazyView(props: Props) {
    const [code, setCode] = useState<typeof fetched | Error>(fetched);
    useEffect(() => {
      if (!code) load().then(setCode, setCode);
    }, [code]);
    // After an upgrade of the server the old code is gone, and only a reload helps.
    if (code instanceof Error)
      return (
        <Failure error={new Error("The code of this view could not be fetched.")} retry={() => location.reload()} />
      );
    return code ? <code.View {...props} /> : <Loading />;
  };
}
