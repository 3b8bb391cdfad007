// Usage: node knobs.mjs CHECK POOL, beside a live tuning.mjs with two workers.
import assert from 'node:assert/strict';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Piscina } from 'piscina';

import { live, turn, until } from './tuneloop.mjs';
import { admit, forEachChunked, guard, poolOptions, tunable, withPriority } from './tuning.mjs';

const [check, kind] = process.argv.slice(2);
const options = kind === 'foreign' ? { minThreads: 2, maxThreads: 2 } : poolOptions;
const pool = new Piscina({ ...options, filename: new URL('worker.mjs', import.meta.url).href });
if (kind === 'late') await nextTurn();
assert.equal(tunable(tunable(pool)), pool);
const run = kind === 'guarded' ? guard(pool) : pool.run.bind(pool);

const full = { message: 'Task queue is at limit' };
const shared = new Int32Array(new SharedArrayBuffer(8));
const hold = (priority) => run(priority ? withPriority({ shared }, priority) : { shared }, { name: 'hold' });
const shows = (states, waiting) => until(() => `${live.pool?.workers.map((w) => w.state)} ${live.pool?.waiting}` === `${states} ${waiting}`);

function release() {
  Atomics.store(shared, 1, 1);
  Atomics.notify(shared, 1);
}

// turns is what work logs, with a bar for each turn of the loop.
async function turns(work) {
  await nextTurn();
  let log = '';
  let marker = setImmediate(function mark() {
    log += '|';
    marker = setImmediate(mark);
  });
  await work((item) => (log += item));
  clearImmediate(marker);
  return log;
}

const checks = {
  async resizes() {
    const tasks = Array.from({ length: 6 }, () => hold());
    await shows('busy,busy', [0, 0, 4, 0]);
    await turn({ 'pool.size': 4 });
    await until(() => shared[0] === 4);
    await shows('busy,busy,busy,busy', [0, 0, 2, 0]);

    await turn({ 'pool.size': 1 });
    assert.deepEqual([live.knobs['pool.size'], live.pool.retiring, live.pool.running], [1, 3, 4]);
    await shows('busy,busy,busy,busy', [0, 0, 2, 0]);
    release();
    assert.deepEqual((await Promise.all(tasks)).sort(), [0, 1, 2, 3, 4, 5]);
    await shows('idle', [0, 0, 0, 0]);
    await pool.close();
    await until(() => !live.pool && !live.knobs['pool.size']);
  },

  // No worker is ever without a task, unless it is given no more.
  async drains() {
    let going = true;
    const clients = Array.from({ length: 20 }, async (_, i) => {
      while (going) await run({ runs: shared, id: 0, ms: 20 + i }, { name: 'count' });
    });
    await until(() => shared[0] > 40);
    await turn({ 'pool.size': 1 });
    await until(() => pool.threads.length === 1);
    going = false;
    await Promise.all(clients);
  },

  async queues() {
    await turn({ 'pool.size': 1, 'pool.queue_limit': 3, 'priority.aging': 0 });
    await until(() => pool.threads.length === 1);
    const tasks = [hold(), hold('low'), hold()];
    await turn({ 'priority.mix.normal': 0, 'priority.mix.high': 1 });
    tasks.push(hold());
    await assert.rejects(hold(), full);
    await turn({ 'pool.queue_limit': 4 });
    tasks.push(hold('critical'));
    await turn({ 'pool.queue_limit': 1 }); // those who wait keep their places
    await shows('busy', [1, 1, 1, 1]);
    assert.deepEqual([live.pool.limit, live.pool.peak], [1, 4]);
    await turn({ 'priority.aging': 0.001 }); // by now all have become critical
    release();
    assert.deepEqual(await Promise.all(tasks), [0, 1, 2, 3, 4]);
  },

  async chunks() {
    await turn({});
    assert.deepEqual([live.knobs['loop.chunk_size'], live.fixed['loop.chunk_size']], [undefined, 2]);
    const one = (log) => forEachChunked('abcdef', log);
    const two = (log) => Promise.all([forEachChunked('ab', log), forEachChunked('AB', log)]);
    assert.equal(await turns(one), 'ab|cd|ef');
    await turn({ 'loop.chunk_size': 3 });
    assert.equal(live.knobs['loop.chunk_size'], 3);
    assert.equal(await turns(one), 'abc|def');
    await turn({ 'loop.chunk_time': 60_000 });
    assert.equal(await turns(one), 'abcdef');
    await turn({ 'loop.chunk_time': 0, 'loop.chunk_size': 1, 'loop.yield': 'microtask' });
    assert.equal(await turns(two), 'aAbB');
    await turn({ 'loop.yield': 'immediate', 'loop.chunks_per_turn': 1 });
    assert.equal(await turns(two), 'a|A|b|B');
    await turn({ 'loop.chunks_per_turn': 0, 'loop.concurrency': 1 });
    assert.equal(await turns(two), 'a|b|A|B');

    // A change reaches calls that are under way, and those that wait.
    let going = true;
    const begun = new Set();
    function* endless(name) {
      while (going) yield name;
    }
    const calls = ['x', 'y'].map((name) => forEachChunked(endless(name), (item) => begun.add(item)));
    await turn({ 'loop.queue_limit': 2 });
    await assert.rejects(forEachChunked('z', assert.fail), full);
    assert.deepEqual([begun.size, live.chunked.running, live.chunked.waiting], [1, 1, [0, 0, 1, 0]]);
    await turn({ 'loop.concurrency': 0 });
    await until(() => begun.size === 2);
    going = false;
    await Promise.all(calls);
  },

  async admits() {
    const first = admit('GET /a.b', hold);
    await turn({ 'task.GET /a.b.concurrency': 1 });
    await assert.rejects(admit('GET /a.b', assert.fail), { code: 'ERR_TASK_CAP' });
    await turn({ 'task.GET /a.b.concurrency': 0, 'loop.shed_lag': 0.000001 });
    await until(() => live.shedding);
    await assert.rejects(admit('GET /a.b', assert.fail), { code: 'ERR_SHED' });
    await turn({ 'loop.shed_lag': 0 });
    await admit('GET /a.b', release);
    await first;
  },
};

await checks[check]();
process.exit(0);
