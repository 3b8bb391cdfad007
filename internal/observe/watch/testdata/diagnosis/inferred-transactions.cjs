// postgres.js has two connections, and transactions keep both. Its pool has no adapter, so it is inferred.
const postgres = require('postgres3');
const { cured, serve } = require('../drive.cjs');

const sql = postgres({ max: cured ? 20 : 2 });
const report = () => sql.begin(async (db) => {
  await db`select pg_sleep(0.03)`;
  await db`select pg_sleep(0.025)`;
});
serve({ '/account/:id': 40, '/report': 28 }, async (url) => void (await (url === '/report' ? report() : sql`select 1`)), { seconds: 6 });
