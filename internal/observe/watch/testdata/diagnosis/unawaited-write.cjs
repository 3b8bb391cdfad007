// Each request leaves a slow write behind it, and those take every connection. The query that it waits for is quick.
const { Pool } = require('pg');
const { cured, serve } = require('../drive.cjs');

const pool = new Pool({ max: 10 });
const auditPool = cured ? new Pool({ max: 30 }) : pool;
const lookUp = () => pool.query('select 1');
function audit() {
  auditPool.query('select pg_sleep(0.18)');
}
serve({ '/account/:id': 55 }, async () => {
  await lookUp();
  setImmediate(audit);
}, { seconds: 7 });
