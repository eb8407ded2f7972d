import { useEffect, useState } from "react";
import { identify, type Identity } from "./identify";

/** What the server makes of this Authorization header, or of none. Undefined until it has said. */
export function useIdentity(authorization: string | null): Identity | undefined {
  const [known, setKnown] = useState<{ of: string | null; identity: Identity }>();
  useEffect(() => {
    let wanted = true;
    void identify(authorization).then((identity) => wanted && setKnown({ of: authorization, identity }));
    return () => {
      wanted = false;
    };
  }, [authorization]);
  return known?.of === authorization ? known.identity : undefined;
}
