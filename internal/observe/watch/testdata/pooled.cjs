// A server with a pool of one connection, in each of WORKERS processes if that is set.
// Each process prints its pool's size whenever that is new.
'use strict';

const cluster = require('node:cluster');
const { existsSync } = require('node:fs');
const { createServer } = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');
const { Pool } = require('tarn');

if (cluster.isPrimary && process.env.WORKERS) {
  for (let i = 0; i < Number(process.env.WORKERS); i++) cluster.fork();
  cluster.on('exit', () => cluster.fork());
} else {
  const pool = new Pool({ min: 0, max: 1, create: async () => ({}), destroy() {} });
  const query = async (ms) => {
    const connection = await pool.acquire().promise;
    await sleep(ms);
    pool.release(connection);
  };
  let size;
  setInterval(() => {
    if (size !== pool.max) console.log(`worker ${cluster.worker?.id ?? 0} has size ${(size = pool.max)}`);
  }, 5);
  query(0);

  const server = createServer(async ({ url }, response) => {
    if (url === '/exit') process.exit();
    if (url === '/query') await query(30);
    if (url === '/hold') await query(600_000);
    while (url === '/block' && !existsSync(process.env.RELEASE));
    response.end();
  });
  server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
}
