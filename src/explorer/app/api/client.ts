import { ApolloClient, HttpLink, InMemoryCache } from "@apollo/client";

/** The interfaces that fragments are written on. */
const POSSIBLE_TYPES = {
  Asset: ["Credential", "Dashboard", "Dataset", "MlModel", "ObjectType", "Pipeline"],
  Run: ["PipelineRun", "ProjectionRun", "Sync"],
  LineageSource: ["EditSource", "IdentitySource", "ProjectionSource", "TelemetrySource"],
};

/** Types without an id that two views select differently. Each belongs to one parent, so the parts merge. */
const MERGED = ["Impact", "ObjectConnection", "ColumnSet"];

/** For a view that shows values beside their sources. In the cache, another view could bring one up to date alone. */
export const UNCACHED = { fetchPolicy: "no-cache", nextFetchPolicy: "no-cache" } as const;

/** One client for one token, so that nothing cached for one viewer is shown to the next. */
export function clientFor(token: string | null, refused: () => void): ApolloClient {
  return new ApolloClient({
    link: new HttpLink({
      uri: "/graphql",
      headers: token ? { authorization: `Bearer ${token}` } : {},
      fetch: async (input, init) => {
        const response = await fetch(input, init);
        if (response.status === 401) refused();
        return response;
      },
    }),
    cache: new InMemoryCache({
      possibleTypes: POSSIBLE_TYPES,
      typePolicies: Object.fromEntries(MERGED.map((name) => [name, { merge: true }])),
    }),
    // A view seen before appears at once, and is then brought up to date.
    defaultOptions: { watchQuery: { fetchPolicy: "cache-and-network", nextFetchPolicy: "cache-first" } },
  });
}
