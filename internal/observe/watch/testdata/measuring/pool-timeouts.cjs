// 50 queries a second of 200 ms need over 10 connections. Those that time out did no work
// here, but would under a larger pool.
const { serve } = require('../drive.cjs');
const { pgPool } = require('../standin.cjs');

pgPool(200, { max: 5, connectionTimeoutMillis: 1000 }).then((pool) => {
  serve({ '/orders': 50 }, async () => (await pool.query('select 1'), 'orders'));
});
