// Prints the audits of GraphQL over HTTP for tests/server/routes/test_http.py.
import { auditServer } from "graphql-http";

const results = await auditServer({ url: `${process.env.HEADWATER_URL}/graphql` });
console.log(JSON.stringify(results.map(({ name, status, reason }) => ({ name, status, reason }))));
