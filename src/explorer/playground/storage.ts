// What GraphiQL keeps between visits. Its history would hold each request's headers, and so a typed token.
import type { Storage } from "@graphiql/toolkit";

const HISTORY = ["graphiql:queries", "graphiql:favorites"];

const withoutHeaders = (json: string) =>
  JSON.stringify(JSON.parse(json), (key, value: unknown) => (key === "headers" ? undefined : value));

const ownKeys = () => Object.keys(localStorage).filter((key) => key.startsWith("graphiql:"));

export const storage: Storage = {
  getItem: (key) => localStorage.getItem(key),
  setItem: (key, value) => localStorage.setItem(key, HISTORY.includes(key) ? withoutHeaders(value) : value),
  removeItem: (key) => localStorage.removeItem(key),
  clear: () => ownKeys().forEach((key) => localStorage.removeItem(key)),
  get length() {
    return ownKeys().length;
  },
};
