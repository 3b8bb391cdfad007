// A job yields every 14 ms, so it never blocks. A request waits for one of its pieces at each of its four queries.
const { Pool } = require('pg');
const { cured, serve, spin } = require('../drive.cjs');

const pool = new Pool();
async function rebuild() {
  for (let piece = 0; piece < (cured ? 350 : 25); piece++) {
    spin(cured ? 0.5 : 14);
    await new Promise(setImmediate);
  }
}
setInterval(rebuild, 1000).unref();
serve({ '/page': 80 }, async () => {
  for (let i = 0; i < 4; i++) await pool.query('select 1');
}, { seconds: 6 });
