// Usage: node clients.mjs NAME. It serves /call, which waits about 50 ms through that client or queue.
// Whatever has a size has 2. A call's line ends with "// NAME", and its values are "secret".
import { once } from 'node:events';
import http from 'node:http';
import { createRequire } from 'node:module';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';

const require = createRequire(import.meta.url);
const load = (name) => import(pathToFileURL(require.resolve(name)));
const host = '127.0.0.1';
const [postgresPort, redisPort, mongoPort, mariaPort] = [0, 1, 2, 3].map((i) => Number(process.env.TUNELOOP_STORES) + i);
const postgres = { host, port: postgresPort, user: 'postgres' };
const maria = { host, port: mariaPort, user: 'root', connectionLimit: 2 };
const origin = async () => `http://${host}:${await require('../drive.cjs').backend(50)}`;
const factory = { create: async () => ({}), destroy: async () => {}, validate: () => true };

async function mongodb(library) {
  const client = await new (require(library).MongoClient)(`mongodb://${host}:${mongoPort}`, { maxPoolSize: 2 }).connect();
  const parcels = client.db(`test${process.pid}`).collection('parcels');
  await parcels.insertOne({ code: 'secret' });
  return async () => await parcels.findOne({ code: 'secret', $where: 'sleep(50) || true' }); // mongodb mongodb7
}

async function postgresJs(library, times) {
  const sql = (await load(library)).default({ ...postgres, max: 2 });
  const query = async () => await sql`select pg_sleep(${0.05 / times}), ${'secret'} from pg_am limit 1`; // postgresJs postgresJs3
  return () => Promise.all(Array.from({ length: times }, query));
}

function knex(seconds) {
  const query = require('knex')({ client: 'pg', connection: postgres, pool: { min: 0, max: 2 } });
  return async () => await query('pg_am').select(query.raw(`pg_sleep(${seconds})`)).whereNot('amname', 'secret').limit(1); // knex quickKnex
}

async function undici(library) {
  const pool = new (require(library).Pool)(await origin(), { connections: 2 });
  return async () => await (await pool.request({ method: 'GET', path: '/secret' })).body.text(); // undici undici7
}

function mariadb(library) {
  const pool = library.createPool(maria);
  return async () => await pool.query('select sleep(0.05), ? from mysql.user limit 1', ['secret']); // mariadb mariadbAsModule
}

function leasing(pool) {
  return async () => {
    const resource = await pool.acquire();
    await sleep(50); // sequelizePool genericPool
    await pool.release(resource);
  };
}

const clients = {
  pg() {
    const pool = new (require('pg').Pool)({ ...postgres, max: 2 });
    return () => pool.query({ name: 'kept', text: "select pg_sleep(0.05), 'secret', $1 from pg_am limit 1", values: ['secret'] }); // pg
  },
  knex: () => knex(0.05),
  quickKnex: () => knex(0),
  postgresJs: () => postgresJs('postgres', 1),
  postgresJs3: () => postgresJs('postgres3', 1),
  postgresJsBatch: () => postgresJs('postgres', 10),
  mysql2() {
    const pool = require('mysql2/promise').createPool(maria);
    return async () => await pool.execute('select sleep(0.05), "secret", ? from mysql.user limit 1', ['secret']); // mysql2
  },
  mariadb: () => mariadb(require('mariadb')),
  mariadbAsModule: async () => mariadb(await import(new URL('../promise.js', pathToFileURL(require.resolve('mariadb'))))),
  mongodb: () => mongodb('mongodb'),
  mongodb7: () => mongodb('mongodb7'),
  ioredis() {
    const redis = new (require('ioredis'))({ host, port: redisPort });
    return () => redis.blpop('secret', 0.01); // ioredis
  },
  async nodeRedis() {
    const redis = await require('redis').createClient({ socket: { host, port: redisPort } }).connect();
    return async () => await redis.blPop('secret', 0.01); // nodeRedis
  },
  async agent() {
    const [url, agent] = [await origin(), new http.Agent({ keepAlive: true, maxSockets: 2 })];
    return async () => text((await once(http.get(`${url}/secret?secret`, { agent }), 'response'))[0]); // agent
  },
  async fetch() {
    const url = await origin();
    return async () => (await fetch(`${url}/secret?secret`)).text(); // fetch
  },
  undici: () => undici('undici'),
  undici7: () => undici('undici7'),
  sequelizePool: () => leasing(new (require('sequelize-pool').Pool)({ ...factory, min: 0, max: 2 })),
  genericPool: () => leasing(require('generic-pool').createPool(factory, { max: 2 })),
  async pQueue() {
    const queue = new (await load('p-queue')).default({ concurrency: 2 });
    return () => queue.add(() => sleep(50)); // pQueue
  },
  async bottleneck() {
    const [url, limiter] = [await origin(), new (require('bottleneck'))({ maxConcurrent: 2 })];
    return () => limiter.schedule(async () => (await fetch(`${url}/secret`)).text()); // bottleneck
  },
  async pLimit() {
    const limit = (await load('p-limit')).default(2);
    return () => limit(() => sleep(50)); // pLimit
  },
  byHand() {
    const waiting = [];
    let free = 2;
    return async () => {
      if (free-- <= 0) await new Promise((resolve) => waiting.push(resolve));
      await sleep(50); // byHand
      free++;
      waiting.shift()?.();
    };
  },
  zlib: () => () => promisify(require('node:zlib').gzip)('secret'.repeat(1e5)), // zlib
  crypto: () => () => promisify(require('node:crypto').pbkdf2)('secret', 'salt', 2e4, 32, 'sha256'), // crypto
  dns: () => () => require('node:dns/promises').lookup('localhost'), // dns
  files: () => () => require('node:fs/promises').stat('.'), // files
};

const call = await clients[process.argv[2]]();
const server = http.createServer((_request, response) => call().then(() => response.end()));
server.listen(0, host, () => console.log(`http://${host}:${server.address().port}`));
