// Tests that a cache never joins parts of different states of an object. apollo.mjs runs them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ApolloClient, gql, HttpLink, InMemoryCache } from "@apollo/client";
import { filter, firstValueFrom } from "rxjs";
import options from "./apollo.json" with { type: "json" };
import { connect } from "./guide.mjs";

const ofTree = (selection) => gql(`{ object(type: "Tree", key: "10") { id ${selection} } }`);
const explained = (selection) => `lineage { property(name: "height") { ${selection} } }`;
const edited = (selection) =>
  gql(`mutation ($set: JSON, $reset: [String!]) {
    editObject(type: "Tree", key: "10", set: $set, reset: $reset) { ${selection} } }`);
const VALUE = 'value(property: "height")';
const SOURCE = "source { key ... on ProjectionSource { datasetVersion { id number } row { data } } }";
const SYNC = gql`
  mutation ($rows: [JSON!]!) { syncRows(dataset: "farm.trees", type: UPDATE, rows: $rows) { id error } }
`;

const WITHIN_LINEAGE = [
  explained(`value ${SOURCE}`),
  explained("value source { key }"),
  explained("value replaced { value }"),
  explained("replaced { source { key } } origins { complete }"),
  explained("value origins { complete columns { id } }"),
  "lineage { properties { name value } }",
  "lineage { properties { name value } sources { key } }",
  "lineage { sources { key } }",
];
const ACROSS_FIELDS = [VALUE, "properties", `${VALUE} properties`, `${VALUE} ${explained(SOURCE)}`];

/** A generator of numbers below a bound, the same for the same seed. */
const seeded = (state) => (bound) => (state = (state * 48271) % 2147483647) % bound;

export function blendingTests(url, token) {
  const headers = { Authorization: `Bearer ${token}` };
  const withJson = () =>
    new ApolloClient({ cache: new InMemoryCache(options), link: new HttpLink({ uri: url, headers }) });
  const withModule = () => connect(url, token);
  const fetched = async (client, query, fetchPolicy = "network-only") =>
    (await client.query({ query, fetchPolicy })).data;
  const shows = (watched, holds) =>
    firstValueFrom(watched.pipe(filter(({ data, loading }) => !loading && data && holds(data.object))));
  const other = withJson();
  let height = 100;

  async function sync() {
    const { data } = await other.mutate({ mutation: SYNC, variables: { rows: [{ id: "10", height: ++height }] } });
    assert.equal(data.syncRows.error, null);
  }

  for (const [kind, make, selections] of [
    ["JSON options", withJson, WITHIN_LINEAGE],
    ["the module", withModule, [...WITHIN_LINEAGE, ...ACROSS_FIELDS]],
  ]) {
    test(`with ${kind}, a new value never shows beside the old version and row`, async () => {
      const [client, whole] = [make(), ofTree(WITHIN_LINEAGE[0])];
      await fetched(client, whole);
      await sync();
      await fetched(client, ofTree(WITHIN_LINEAGE[1]));
      const { value, source } = (await fetched(client, whole, "cache-first")).object.lineage.property;
      assert.deepEqual([value, source.row.data.height], [height, height]);
    });

    test(`with ${kind}, whatever the cache answers was once the server's answer`, async () => {
      const [client, below, queries] = [make(), seeded(Number(process.env.APOLLO_SEED ?? 7)), selections.map(ofTree)];
      const all = gql(`{ ${selections.map((each, n) => `q${n}: object(type: "Tree", key: "10") { id ${each} }`).join(" ")} }`);
      const answers = queries.map(() => new Set());
      const record = async () => {
        const data = await fetched(other, all, "no-cache");
        answers.forEach((known, n) => known.add(canonical(data[`q${n}`])));
      };
      const edit = (variables) => client.mutate({ mutation: edited(`id ${selections[below(queries.length)]}`), variables });
      const changes = [sync, () => edit({ set: { height: ++height } }), () => edit({ reset: ["height"] })];
      let hits = 0;
      await record();
      for (let step = 0; step < 20; step++) {
        if (step % 4 === 3) await changes[below(changes.length)]().then(record);
        else await fetched(client, queries[below(queries.length)]);
        queries.forEach((query, n) => {
          const cached = client.readQuery({ query });
          if (!cached) return;
          hits++;
          assert.ok(answers[n].has(canonical(cached.object)), `step ${step}, ${selections[n]}: ${canonical(cached.object)}`);
        });
      }
      assert.ok(hits >= 20);
      await other.mutate({ mutation: edited("id"), variables: { reset: ["height"] } });
    });
  }

  test("an edit reaches the views of fields that it does not select", async () => {
    const client = withModule();
    const views = [
      [VALUE, ({ value }) => value],
      [explained("value"), ({ lineage }) => lineage.property.value],
      ["lineage { properties { name value } }", ({ lineage }) => lineage.properties.find(({ name }) => name === "height").value],
    ].map(([selection, read]) => [client.watchQuery({ query: ofTree(selection) }), read]);
    const open = views.map(([watched]) => watched.subscribe(() => {}));
    await Promise.all(views.map(([watched]) => shows(watched, () => true)));
    for (const selection of ["id properties", "key"]) {
      await client.mutate({ mutation: edited(selection), variables: { set: { height: ++height } } });
      await Promise.all(views.map(([watched, read]) => shows(watched, (object) => read(object) === height)));
    }
    for (const subscription of open) subscription.unsubscribe();
  });

  test("two edits in one mutation leave no mixture behind", async () => {
    const client = withModule();
    const edit = (value) => `editObject(type: "Tree", key: "10", set: {height: ${value}})`;
    await client.mutate({ mutation: gql(`mutation { a: ${edit(1)} { ${VALUE} } b: ${edit(2)} { properties } }`) });
    await fetched(client, ofTree("key"));
    const { object } = await fetched(client, ofTree(`${VALUE} properties`), "cache-first");
    assert.deepEqual([object.value, object.properties.height], [2, 2]);
  });

  test("an answer of the same revision leaves Apollo's guard against endless refetching alone", async (context) => {
    const client = withModule();
    const modify = context.mock.method(client.cache, "modify");
    for (const selection of [explained("value"), explained("source { key }")]) await fetched(client, ofTree(selection));
    assert.equal(modify.mock.callCount(), 0);
  });

  test("an optimistic response needs no revision", async (context) => {
    const [client, query, logged] = [withModule(), ofTree(VALUE), context.mock.method(console, "error")];
    const { id } = (await fetched(client, query)).object;
    const done = client.mutate({
      mutation: edited(`id ${VALUE}`),
      variables: { set: { height: 3 } },
      optimisticResponse: { editObject: { __typename: "Object", id, value: 30 } },
    });
    assert.equal(client.readQuery({ query, optimistic: true }).object.value, 30);
    await done;
    assert.deepEqual([client.readQuery({ query, optimistic: true }).object.value, logged.mock.callCount()], [3, 0]);
  });
}

/** An answer as text, with its keys in order and without the revision that the module adds. */
function canonical(answer) {
  return JSON.stringify(answer, (_, part) => {
    if (!part || typeof part !== "object" || Array.isArray(part)) return part;
    const keys = Object.keys(part).filter((key) => key !== "_revision");
    return Object.fromEntries(keys.toSorted().map((key) => [key, part[key]]));
  });
}
