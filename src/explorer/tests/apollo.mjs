// Run by tests/server/routes/test_apollo.py, which serves the orchard and copies guide.mjs out of docs/how-to/apollo.md.
import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { gql } from "@apollo/client";
import { filter, firstValueFrom } from "rxjs";
import { blendingTests } from "./blending.mjs";
import { connect } from "./guide.mjs";

const { HEADWATER_URL, TOKEN, BEFORE } = process.env;
const send = globalThis.fetch;
let client, requests;

globalThis.fetch = (url, init) => {
  requests.push(JSON.parse(init.body));
  return send(url, init);
};

beforeEach(() => {
  client = connect(`${HEADWATER_URL}/graphql`, TOKEN);
  requests = [];
});

const ask = async (query, variables) => (await client.query({ query, variables })).data;
const cached = (query, variables) => client.readQuery({ query, variables });
const shows = (watched, holds) => firstValueFrom(watched.pipe(filter(({ data }) => data && holds(data))));
const TREE = gql`{ object(type: "Tree", key: "8") { id value(property: "height") } }`;
const EDIT = gql`
  mutation ($set: JSON) { editObject(type: "Tree", key: "8", set: $set) { id value(property: "height") } }
`;

test("pages join into one list", async () => {
  const query = gql`
    query ($after: String) {
      datasets(first: 3, after: $after) { edges { cursor node { id name } } pageInfo { hasNextPage endCursor } }
    }
  `;
  const watched = client.watchQuery({ query });
  let page = (await shows(watched, () => true)).data.datasets;
  while (page.pageInfo.hasNextPage) {
    page = (await watched.fetchMore({ variables: { after: page.pageInfo.endCursor } })).data.datasets;
  }
  const { all } = (await client.query({ query: gql`{ all: datasets { nodes { name } } }`, fetchPolicy: "no-cache" })).data;
  assert.ok(all.nodes.length > 6);
  assert.deepEqual(cached(query).datasets.edges.map(({ node }) => node.name), all.nodes.map(({ name }) => name));
});

test("fragments on interfaces are read from the cache", async () => {
  const query = gql`
    { dataset(name: "farm.trees") { id downstream { nodes { ...Named ... on Dashboard { url } } } } }
    fragment Named on Asset { id name }
  `;
  await ask(query);
  const found = cached(query).dataset.downstream.nodes.map(({ name, url }) => [name, url]);
  assert.deepEqual(found.toSorted(), [["Growth", "https://reports.example/growth"], ["Tree", undefined], ["changing", undefined]]);
});

test("widgets that select different parts of a wrapper keep each other's data", async () => {
  const widgets = ["restricted", "sources { kind }", "properties { name }"].map((part) =>
    gql(`{ object(type: "Tree", key: "007") { id lineage { ${part} } } }`),
  );
  for (const widget of widgets) await ask(widget);
  requests = [];
  for (const widget of widgets) await ask(widget);
  assert.deepEqual(requests, []);
});

test("a mutation updates the cache", async () => {
  await ask(TREE);
  await client.mutate({ mutation: EDIT, variables: { set: { height: 4 } } });
  assert.equal(cached(TREE).object.value, 4);
});

test("a document is sent once, and then its hash", async () => {
  const once = () => client.query({ query: gql`query Persisted { viewer { admin } }`, fetchPolicy: "no-cache" });
  await once();
  assert.equal((await once()).data.viewer.admin, true);
  assert.deepEqual(requests.map(([operation]) => "query" in operation), [false, true, false]);
});

test("queries made together travel in one request", async () => {
  const query = gql`query ($key: String!) { object(type: "Tree", key: $key) { id key } }`;
  await ask(query, { key: "none" });
  requests = [];
  const keys = ["007", "8", "10"];
  const answers = await Promise.all(keys.map((key) => ask(query, { key })));
  assert.deepEqual(answers.map(({ object }) => object.key), keys);
  assert.deepEqual(requests.map((batch) => batch.length), [3]);
});

test("another client's edit reaches the cache through a subscription", async () => {
  await ask(TREE);
  const query = gql`subscription { objectChanged(type: "Tree") { object { id value(property: "height") } } }`;
  const heard = firstValueFrom(client.subscribe({ query }));
  const other = connect(`${HEADWATER_URL}/graphql`, TOKEN);
  // The protocol does not acknowledge a subscription, so edits go on until one is heard. Each must be a real change.
  let height = 4;
  do await other.mutate({ mutation: EDIT, variables: { set: { height: ++height } } });
  while (!(await Promise.race([heard, setTimeout(200)])));
  const { value } = (await heard).data.objectChanged.object;
  assert.ok(value > 4);
  assert.equal(cached(TREE).object.value, value);
});

test("one asset keeps a different depth in each graph", async () => {
  const query = gql`
    query ($name: String!) {
      dataset(name: $name) { id lineage(downstreamDepth: 0) { nodes { depth asset { id name } } } }
    }
  `;
  const starts = ["farm.trees", "staging.living"];
  for (const name of starts) await ask(query, { name });
  const depth = (name) => cached(query, { name }).dataset.lineage.nodes.find(({ asset }) => asset.name === "raw.survey").depth;
  assert.deepEqual(starts.map(depth), [2, 1]);
});

test("a dataset's past and present stay apart", async () => {
  const query = gql`
    query ($before: DateTime) {
      now: dataset(name: "changing") { id columns { id name dataType } upstream { nodes { id name } } }
      past: dataset(name: "changing") {
        id
        columns(asOf: $before) { id name dataType }
        upstream(asOf: $before) { nodes { id name } }
      }
    }
  `;
  const variables = { before: BEFORE };
  const { data } = await client.query({ query, variables, fetchPolicy: "no-cache" });
  await ask(query, variables);
  assert.deepEqual(cached(query, variables), data);
  const names = ({ columns, upstream }) => [...columns, ...upstream.nodes].map(({ name }) => name);
  assert.deepEqual([data.past, data.now].map(names), [["id", "name", "farm.plots"], ["id", "height", "farm.trees"]]);
});

test("reviews of one column stay apart, and their assets are the cache's own", async () => {
  const query = gql`
    query ($change: ChangeKind!) {
      dataset(name: "farm.trees") {
        id
        column(name: "height") {
          id
          whatIf(change: $change) {
            verdict
            changes { dataset kind }
            consequences { dataset outcome span { line } asset { id name } }
          }
        }
      }
    }
  `;
  const changes = ["DROP", "EXPRESSION"];
  for (const change of changes) await ask(query, { change });
  const reviews = changes.map((change) => cached(query, { change }).dataset.column.whatIf);
  const views = reviews.map(({ consequences }) => consequences.find(({ dataset }) => dataset === "changing"));
  assert.deepEqual(views.map(({ outcome }) => outcome), ["BREAKS", "VALUES"]);
  assert.equal(client.cache.extract()[client.cache.identify(views[0].asset)].name, "changing");
});

blendingTests(`${HEADWATER_URL}/graphql`, TOKEN);
