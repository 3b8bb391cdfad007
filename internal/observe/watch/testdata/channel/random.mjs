// Usage: node random.mjs SEED POOL. Turns every knob at random while requests go
// through all that the knobs govern. Each must be served exactly once, or be refused
// by a limit. No limit is near in the first half, so none may be refused there.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Piscina } from 'piscina';

import { database, pgPool } from './database.mjs';
import { live, turn, until } from './tuneloop.mjs';
import { admit, forEachChunked, guard, poolOptions, tunable } from './tuning.mjs';

let seed = Number(process.argv[2]);
const pick = (list) => list[(seed = (seed * 48271) % 0x7fffffff) % list.length];

const connections = pgPool(2);
const pool = tunable(new Piscina({ ...poolOptions, filename: new URL('worker.mjs', import.meta.url).href }));
const run = process.argv[3] === 'guarded' ? guard(pool) : pool.run.bind(pool);

const speeds = {
  'resource.pg.size': [1, 2, 5, 20],
  'pool.size': [1, 2, 3, 4],
  'loop.chunk_size': [1, 7, 1000],
  'loop.chunk_time': [0, 0.01, 5],
  'loop.yield': ['immediate', 'timeout', 'microtask', 'nexttick'],
  'loop.chunks_per_turn': [0, 1, 3],
  'loop.concurrency': [0, 1, 4],
  'priority.aging': [0, 1, 100],
  ...Object.fromEntries(['critical', 'high', 'normal', 'low'].map((name) => [`priority.mix.${name}`, [0, 1, 5]])),
};
// The first value of each is no limit to these clients.
const limits = {
  'pool.queue_limit': [100, 0, 3],
  'loop.queue_limit': [100, 1, 5],
  'loop.shed_lag': [0, 0.01, 1000],
  'task.work.concurrency': [0, 2, 10],
};

const runs = new Int32Array(new SharedArrayBuffer(4 << 20));
const items = Array.from({ length: 20 }, (_, i) => i);
const refusal = /^(Task queue is at limit|No task queue available|Event-loop lag|Too many requests)/;
let [begun, served, refused, going] = [0, 0, 0, true];

async function request(id) {
  const connection = await connections.connect();
  await sleep(1);
  connection.release();
  const visited = [];
  await forEachChunked(items, (item) => visited.push(item));
  assert.deepEqual(visited, items);
  assert.equal(await run({ runs, id, ms: id % 4 }, { name: 'count' }), id);
}

const clients = Array.from({ length: 16 }, async () => {
  while (going) {
    const id = begun++;
    try {
      await admit('work', () => request(id));
      assert.equal(runs[id], 1);
      served++;
    } catch (error) {
      if (!refusal.test(error.message)) throw error;
      assert.equal(runs[id], 0);
      refused++;
      await sleep(1);
    }
  }
});

async function turnAtRandom(choices) {
  const keys = Object.keys(choices);
  for (const key of keys) {
    const turned = [key, pick(keys), pick(keys), pick(['pool.size', 'resource.pg.size'])];
    const settings = Object.fromEntries(turned.map((key) => [key, pick(choices[key])]));
    await turn(settings);
    for (const [key, value] of Object.entries(settings)) assert.equal(live.knobs[key], value, key);
    const goal = begun + pick([0, 5, 30]);
    await until(() => begun >= goal);
  }
}

await until(() => served > 0);
await turn({});
assert.deepEqual(Object.keys(live.knobs).sort(), Object.keys({ ...speeds, ...limits }).sort());
await turnAtRandom(speeds);
assert.equal(refused, 0);
await turnAtRandom({ ...speeds, ...limits });

await turn({ ...Object.fromEntries(Object.entries(limits).map(([key, [none]]) => [key, none])), 'pool.size': 1, 'resource.pg.size': 1 });
const goal = served + 50;
await until(() => served >= goal && pool.threads.length === 1 && database.open === 1);
going = false;
await until(() => served + refused === begun);
await Promise.all(clients);
assert.equal(runs.reduce((sum, count) => sum + count), served);
process.exit(0);
