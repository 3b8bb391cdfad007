// A transaction calls a helper that uses the pool itself. Four of them at once wait for each other for ever.
const { Pool } = require('pg');
const { cured, serve } = require('../drive.cjs');

const pool = new Pool({ max: 4 });
async function permissions(db) {
  await db.query('select pg_sleep(0.01)');
}
async function transfer() {
  const db = await pool.connect();
  try {
    await db.query('begin');
    await db.query('select pg_sleep(0.02)');
    await permissions(cured ? db : pool);
    await db.query('commit');
  } finally {
    db.release();
  }
}
serve({ '/account/:id': 60, '/transfer': 45 }, async (url) => void (await (url === '/transfer' ? transfer() : pool.query('select 1'))), { seconds: 4 });
