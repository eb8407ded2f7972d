// Run by tests/api/federation/test_gateway.py, which copies gateway.mjs and customers.mjs out of docs/how-to/federation.md.
// It sends the requests of asked.json to the guide's gateway, or to one that has a crowded subgraph.
import { readFileSync, writeFileSync } from "node:fs";
import { composeServices } from "@apollo/composition";
import { ApolloGateway, LocalGraphQLDataSource, RemoteGraphQLDataSource } from "@apollo/gateway";
import { ApolloServer } from "@apollo/server";
import { buildSubgraphSchema } from "@apollo/subgraph";
import { parse } from "graphql";
import { url } from "./gateway.mjs";

const read = (name) => readFileSync(name, "utf8");
const asked = JSON.parse(read("asked.json"));

async function askGuide({ token, ...body }) {
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  return (await fetch(url, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

const typeDefs = parse(read("crowded.graphql"));
const resolvers = {
  Query: { viewer: () => ({ own: 1 }), things: (_, { references }) => references },
  Object: { note: ({ type, key }) => `${type} ${key}` },
  Dataset: { note: ({ namespace, name }) => `${namespace} ${name}` },
};
const { errors, supergraphSdl } = composeServices([
  { name: "crowded", url: "local", typeDefs },
  { name: "headwater", url: `${process.env.HEADWATER_URL}/federation`, typeDefs: parse(read("headwater.graphql")) },
]);
if (errors) throw new Error(errors.join("\n"));

const gateway = new ApolloGateway({
  supergraphSdl,
  buildService: ({ name, url }) =>
    name === "crowded"
      ? new LocalGraphQLDataSource(buildSubgraphSchema([{ typeDefs, resolvers }]))
      : new RemoteGraphQLDataSource({
          url,
          willSendRequest: ({ request, context }) => request.http.headers.set("authorization", `Bearer ${context.token}`),
        }),
});
const crowded = new ApolloServer({ gateway });

async function askCrowded({ token, ...request }) {
  return (await crowded.executeOperation(request, { contextValue: { token } })).body.singleResult;
}

const answers = {};
for (const [name, request] of Object.entries(asked.guide)) answers[name] = await askGuide(request);
for (const [name, request] of Object.entries(asked.crowded)) answers[name] = await askCrowded(request);
writeFileSync("answers.json", JSON.stringify(answers));
process.exit();
