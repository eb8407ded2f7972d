// PostGraphile on Headwater's tables. Usage: node postgraphile.mjs PORT SOCKET_FOLDER DATABASE
import { createServer } from "node:http";
import pg from "pg";
import { postgraphile } from "postgraphile";
import { makePgService } from "postgraphile/adaptors/pg";
import { grafserv } from "postgraphile/grafserv/node";
import { PostGraphileAmberPreset } from "postgraphile/presets/amber";

const [port, host, database] = process.argv.slice(2);
const pool = new pg.Pool({ host, database, user: "headwater", options: "-c search_path=headwater -c jit=off" });
const instance = postgraphile({
  extends: [PostGraphileAmberPreset],
  pgServices: [makePgService({ pool, schemas: ["headwater"], pubsub: false })],
  gather: { installWatchFixtures: false },
});
await instance.getSchema();
const server = createServer({ keepAliveTimeout: 600_000 });
await instance.createServ(grafserv).addTo(server);
server.listen(Number(port), "127.0.0.1");
