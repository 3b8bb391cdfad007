// A timer's job takes every connection, on a service too busy for every request to be followed. No route is at fault.
const { Pool } = require('pg');
const { cured, serve, spin } = require('../drive.cjs');

const pool = new Pool({ max: 10 });
const jobPool = cured ? new Pool({ max: 10 }) : pool;
const refresh = () => jobPool.query('select pg_sleep(0.15)');
setInterval(() => Promise.all(Array.from({ length: 14 }, refresh)), 1200).unref();
serve({ '/account/:id': 150 }, async () => {
  await pool.query('select 1');
  return spin(1.2);
}, { seconds: 7 });
