// An Apollo cache for Headwater, printed by `headwater schema --apollo-cache`. Print it again after an upgrade.
//
// It asks for the `revision` of every object and link, and forgets what it holds of one when another revision arrives.
// So the values and explanations in the cache are always those of one moment.
import { DocumentTransform, gql, InMemoryCache } from "@apollo/client";

const OPTIONS = {};
const FIELD_TYPES = {};

const ROOTS = { query: "Query", mutation: "Mutation", subscription: "Subscription" };
const REVISED = ["Object", "Link"];
const LASTING = new Set(["__typename", "id", "key"]);
const STORED_REVISION = gql`fragment StoredRevision on Node { ... on Object { revision } ... on Link { revision } }`;

const name = (value) => ({ kind: "Name", value });
const ID = { kind: "Field", name: name("id") };
// Under an alias, since a query may call a property's value `revision`.
const REVISION = { kind: "Field", alias: name("_revision"), name: name("revision") };

/** The operation, fragment or field `node` of this type, with `id` and `revision` wherever it selects from an object or a link. */
function withRevisions(node, type) {
  if (!node.selectionSet) return node;
  const selections = node.selectionSet.selections.map((selection) =>
    withRevisions(
      selection,
      selection.kind === "Field"
        ? FIELD_TYPES[type]?.[selection.name.value]
        : (selection.typeCondition?.name.value ?? type),
    ),
  );
  if (REVISED.includes(type)) {
    const keyOf = (field) => (field.alias ?? field.name).value;
    const fields = selections.filter(({ kind, directives }) => kind === "Field" && !directives?.length);
    selections.push(...[ID, REVISION].filter((added) => !fields.some((field) => keyOf(field) === keyOf(added))));
  }
  return { ...node, selectionSet: { ...node.selectionSet, selections } };
}

const addRevisions = new DocumentTransform((document) => ({
  ...document,
  definitions: document.definitions.map((definition) =>
    withRevisions(definition, definition.typeCondition?.name.value ?? ROOTS[definition.operation]),
  ),
}));

class HeadwaterCache extends InMemoryCache {
  transformDocument(document) {
    return super.transformDocument(addRevisions.transformDocument(document));
  }

  write(options) {
    const revisions = this.#revisionsIn(options.result, new Map());
    for (const [id, [revision]] of revisions) this.#forget(id, revision);
    const written = super.write({ ...options, broadcast: false });
    // The fields of one mutation can each see another revision.
    for (const [id, found] of revisions) if (found.size > 1) this.#forget(id);
    if (options.broadcast !== false) this.broadcastWatches();
    return written;
  }

  /** Adds the revisions within a result to `found`, as a set for each cache id. */
  #revisionsIn(result, found) {
    if (result === null || typeof result !== "object") return found;
    const id = REVISED.includes(result.__typename) && result._revision && this.identify(result);
    if (id) found.set(id, (found.get(id) ?? new Set()).add(result._revision));
    for (const part of Object.values(result)) this.#revisionsIn(part, found);
    return found;
  }

  /** Removes what the cache holds of an object or a link, unless that is of the revision `kept`. */
  #forget(id, kept) {
    const stored = this.readFragment({ id, fragment: STORED_REVISION });
    // Any call of `modify` resets Apollo's guard against queries that refetch each other without end.
    if (!stored || stored.revision === kept) return;
    this.modify({
      id,
      broadcast: false,
      fields: (value, { fieldName, DELETE }) => (LASTING.has(fieldName) ? value : DELETE),
    });
  }
}

/** Makes the cache. `options` are further ones of InMemoryCache, whose `typePolicies` are added to Headwater's. */
export function createCache({ typePolicies = {}, possibleTypes = {}, ...options } = {}) {
  const cache = new HeadwaterCache({
    ...options,
    possibleTypes: { ...OPTIONS.possibleTypes, ...possibleTypes },
    typePolicies: OPTIONS.typePolicies,
  });
  const fields = {
    // With a `read` function, an optimistic response or a local write need not give a revision.
    revision: { read: (revision) => revision ?? null },
    // What is there is of the same revision, so components that select different parts can share it.
    lineage: { merge: true },
  };
  cache.policies.addTypePolicies(Object.fromEntries(REVISED.map((type) => [type, { fields }])));
  cache.policies.addTypePolicies(typePolicies);
  return cache;
}
