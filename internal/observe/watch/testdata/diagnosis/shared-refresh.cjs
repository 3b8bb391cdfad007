// While one request refreshes a cache in Redis with a slow query, the others await its promise.
const Redis = require('ioredis');
const { Pool } = require('pg');
const { cured, serve } = require('../drive.cjs');

const redis = new Redis(Number(process.env.REDIS_PORT), { keyPrefix: `${process.pid}:` });
const pool = new Pool();
let refreshing;
async function refresh() {
  await pool.query(`select pg_sleep(${cured ? 0 : 0.4})`);
  await redis.set('top', 'products', 'PX', 1000);
  refreshing = undefined;
  return 'products';
}
serve({ '/top': 40 }, async () => (await redis.get('top')) ?? (refreshing ??= refresh()), { seconds: 7 });
