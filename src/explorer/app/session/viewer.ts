import { useQuery } from "@apollo/client/react";
import { VIEWER } from "../shell/queries";

/** Who is asking. Undefined until the server has said. */
export const useViewer = () => useQuery(VIEWER).data?.viewer;
