// Usage: node work.mjs NAME. It does three pieces of work of that kind, each of which holds the loop.
import http from 'node:http';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

const require = createRequire(import.meta.url);
const { spin } = require('../drive.cjs');
const host = '127.0.0.1';

async function serve(listener) {
  const server = http.createServer(listener).listen(0, host);
  await once(server, 'listening');
  return [server, `${host}:${server.address().port}`];
}

const kinds = {
  async bullmq() {
    const { Queue, Worker } = require('bullmq');
    const options = { connection: { host, port: Number(process.env.TUNELOOP_STORES) + 1 }, prefix: `test${process.pid}` };
    new Worker('digest', async () => spin(80), options);
    await new Queue('digest', options).addBulk([1, 2, 3].map((n) => ({ name: `secret${n}`, data: {} })));
  },
  async ws() {
    const { WebSocket, WebSocketServer } = require('ws');
    const [server, address] = await serve();
    new WebSocketServer({ server }).on('connection', (viewer) => viewer.on('message', () => spin(80)));
    const client = new WebSocket(`ws://${address}/board?secret`).on('open', () => [1, 2, 3].forEach(() => client.send('secret')));
  },
  async graphql() {
    const [, address] = await serve((request, response) => request.resume().on('end', () => response.end(spin(80))));
    for (const body of [
      { operationName: 'Inbox', query: 'query Other { a } query Inbox { b(token: "secret") }' },
      { query: '\n  query Inbox($after: Int) { b }', variables: { after: 'secret' } },
      { operationName: 'Inbox', extensions: { persistedQuery: { sha256Hash: 'secret' } } },
    ]) {
      await fetch(`http://${address}/graphql`, { method: 'POST', body: JSON.stringify(body) });
    }
  },
  piscina: () => fillPool(require('piscina').Piscina),
  tinypool: async () => fillPool((await import(new URL('dist/index.js', pathToFileURL(require.resolve('tinypool/package.json'))))).default),
};

async function fillPool(Pool) {
  const pool = new Pool({ filename: new URL('task.mjs', import.meta.url).href, minThreads: 1, maxThreads: 1 });
  const [, address] = await serve((_request, response) => pool.run({}).then(() => response.end()));
  for (;;) await Promise.all([1, 2, 3, 4].map(() => fetch(`http://${address}/resize`)));
}

await kinds[process.argv[2]]();
