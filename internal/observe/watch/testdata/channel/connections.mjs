// Usage: node connections.mjs CHECK. The pools are the real ones, with no database behind them.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { closeSync, writeSync } from 'node:fs';

import { database, pgPool } from './database.mjs';
import { hungUp, live, pools, send, turn, until } from './tuneloop.mjs';

// acquire resolves to a function that gives the connection back.
async function resizes(name, acquire) {
  const key = `resource.${name}.size`;
  const shows = (size, running, waiting) =>
    until(() => pools.some((r) => r.name === name && r.size === size && r.running === running && r.waiting === waiting));
  const served = [];
  const held = [];
  for (let i = 0; i < 8; i++) {
    acquire().then((release) => {
      served.push(i);
      held.push(release);
    });
  }
  await shows(2, 2, 6);
  await until(() => key in live.knobs);
  assert.deepEqual(live.knobs, { [key]: 2 });

  await turn({ [key]: 5 });
  await until(() => held.length === 5); // though none has been given back
  await shows(5, 5, 3);

  await turn({ [key]: 2 });
  await shows(2, 5, 3);
  assert.equal(database.open, 5);
  for (const release of held.splice(0, 3)) release();
  await shows(2, 2, 3);
  await until(() => database.open === 2);
  for (const next of [5, 6, 7]) {
    held.shift()();
    await until(() => held.length === 2);
    assert.equal(served.at(-1), next);
  }

  for (const release of held.splice(0)) release();
  await shows(2, 0, 0);
  await turn({ [key]: 1 });
  await until(() => database.open === 1);
  (await acquire())();
}

const checks = {
  async pg() {
    pgPool(9); // it is never used, but was made first
    const pool = pgPool(2);
    await resizes('pg_2', async () => (await pool.connect()).release);
  },

  async tarn() {
    const { Pool } = await import('tarn');
    const pool = new Pool({ min: 2, max: 2, create: async () => ({ id: database.open++ }), destroy: () => database.open-- });
    await resizes('knex', async () => {
      const connection = await pool.acquire().promise;
      return () => pool.release(connection);
    });
  },

  async mysql2() {
    const { default: mysql } = await import('mysql2');
    const server = mysql.createServer((connection) => {
      database.open++;
      connection.on('error', () => {}).stream.on('close', () => database.open--);
      connection.serverHandshake({ protocolVersion: 10, serverVersion: '8', connectionId: 1, statusFlags: 2, characterSet: 8, capabilityFlags: 0xf7df });
    });
    server.listen(0, '127.0.0.1');
    await once(server._server, 'listening');
    const pool = mysql.createPool({ host: '127.0.0.1', port: server._server.address().port, connectionLimit: 2 }).promise();
    await resizes('mysql', async () => {
      const connection = await pool.getConnection();
      return () => connection.release();
    });
  },

  async refusals() {
    const pool = pgPool(2);
    writeSync(1, 'not JSON\nnull\n{"change": "1"}\n');
    for (const size of [0, 10_001, 1.5, '4', null, [4]]) {
      await turn({ 'resource.pg.size': size, 'resource.pg.host': 'elsewhere' });
      assert.deepEqual(live.refused, {
        'resource.pg.size': 'it must be a whole number from 1 to 10000',
        'resource.pg.host': 'it cannot be changed in a running process',
      });
      assert.equal(pool.options.max, 2);
    }
    await turn({ 'resource.pg.size': 3 });
    assert.deepEqual([live.refused, pool.options.max], [{}, 3]);
  },

  async remembered() {
    await turn({ 'resource.pg.size': 7 });
    const pool = pgPool(2);
    await until(() => pool.options.max === 7);
  },

  async blocked() {
    const pool = pgPool(2);
    await turn({});
    for (let size = 3; size <= 50; size++) send({ 'resource.pg.size': size });
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
    assert.equal(pool.options.max, 2);
    await turn({});
    assert.equal(pool.options.max, 50);
  },

  async broken() {
    const pool = pgPool(1);
    await turn({ 'resource.pg.size': 2 });
    writeSync(1, '{"change": 9, "sett');
    closeSync(1);
    await until(() => hungUp);
    await Promise.all([pool.connect(), pool.connect()]);
  },
};

await checks[process.argv[2]]();
process.exit(0);
