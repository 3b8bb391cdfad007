// A service on pg's pool, with a stand-in for the database that answers each line
// after as many milliseconds as it says.
import { pbkdf2 } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Worker } from 'node:worker_threads';

const require = createRequire(import.meta.url);
const { default: Pool } = await import(require.resolve('pg-pool'));
const { Piscina } = require('piscina');

const database = new Worker(
  `const server = require('net').createServer((socket) => socket.on('data', (ms) => setTimeout(() => socket.write('rows'), parseInt(ms))));
   server.listen(0, '127.0.0.1', () => require('worker_threads').parentPort.postMessage(server.address().port));`,
  { eval: true },
);
const [port] = await once(database, 'message');

function work(ms) {
  for (const end = performance.now() + ms; performance.now() < end; );
}

class Client extends EventEmitter {
  _queryable = true;

  connect(callback) {
    const stream = net.connect(port, '127.0.0.1', callback).on('data', () => {
      work(this.parsing);
      this.answer();
    });
    this.connection = { stream };
  }

  query(text, [parsing], answer) {
    Object.assign(this, { parsing, answer });
    this.connection.stream.write(text);
  }
}

const pool = new Pool({ Client, max: 2, connectionTimeoutMillis: 50_000, idleTimeoutMillis: 0 });
const ask = (client, ms) => new Promise((resolve) => client.query(`${ms} secret`, [0], resolve));
const workers = new Piscina({ filename: require.resolve('./task.cjs'), minThreads: 1, maxThreads: 1 });
const lone = new Client();
await new Promise((resolve) => lone.connect(resolve));
let turn = Promise.resolve();

const routes = {
  '/parses': () => pool.query('100 secret', [150]),
  '/parallel': () => Promise.all([1, 2, 3].map(() => pool.query('300 secret', [0]))),
  '/transaction': async () => {
    const client = await pool.connect();
    await ask(client, 20);
    await ask(client, 20);
    client.release();
    await sleep(20);
  },
  '/worker': () => workers.run(100),
  '/hash': () => promisify(pbkdf2)('a', 'b', 1000, 32, 'sha256'),
  '/queues': () => (turn = turn.then(() => ask(lone, 300))),
  '/leaves': () => void setTimeout(work, 1, 100),
  '/litters': () => globalThis.gc(),
};

const server = createServer(async (request, response) => {
  await routes[request.url]();
  response.end();
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
