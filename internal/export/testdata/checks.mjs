// Usage: node checks.mjs NAME, beside an exported tuning.mjs. Workers are held
// and clocks moved by hand, so nothing here depends on how long anything takes.
import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Piscina } from 'piscina';
import * as tuning from './tuning.mjs';

const { poolOptions, forEachChunked, withPriority, guard } = tuning;
const full = { message: 'Task queue is at limit' };
const timedOut = { name: 'TimeoutError' };

let now = 0;
performance.now = () => now;

const pool = new Piscina({ ...poolOptions, recordTiming: false, filename: new URL('worker.mjs', import.meta.url).href });
const run = guard?.(pool) ?? ((task, options) => pool.run(task, options));
const shared = new Int32Array(new SharedArrayBuffer(8));
const submit = (priority) => run(withPriority({ shared }, priority));
const hold = () => run({ shared, hold: true });

function release() {
  Atomics.store(shared, 1, 1);
  Atomics.notify(shared, 1);
}

async function started(tasks) {
  while (Atomics.load(shared, 0) < tasks) await nextTurn();
}

// turns is what each call of work logs, with a bar for each turn of the loop.
async function turns(work) {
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
  async options() {
    const { minThreads, maxThreads, idleTimeout, maxQueue, concurrentTasksPerWorker, stricterFIFO } = pool.options;
    assert.deepEqual([minThreads, maxThreads, idleTimeout, maxQueue, concurrentTasksPerWorker, stricterFIFO], [1, 3, 1500, 7, 2, true]);
    assert.deepEqual(Object.keys(tuning), ['chunkSize', 'forEachChunked', 'poolOptions']);
    assert.equal(await run({ shared }), 0);
  },

  async priorities() {
    const tasks = [hold(), submit('low'), run({ shared }), submit('high'), submit('critical'), submit('high')];
    now += 1e6;
    await assert.rejects(submit('critical'), full);
    release();
    assert.deepEqual(await Promise.all(tasks), [0, 5, 4, 2, 1, 3]);
    assert.throws(() => withPriority({}, 'urgent'), RangeError);
    assert.throws(() => withPriority(7, 'high'), TypeError);
  },

  async aging() {
    const tasks = [hold(), submit('low')];
    now += 100;
    tasks.push(submit('low'));
    now += 100; // the first is now high, the second normal
    tasks.push(submit('normal'), submit('high'), submit('critical'));
    release();
    assert.deepEqual(await Promise.all(tasks), [0, 2, 4, 5, 3, 1]);
  },

  async noQueue() {
    const tasks = [hold(), hold(), hold()];
    await assert.rejects(hold(), full);
    await started(3);
    release();
    await Promise.all(tasks);
  },

  async timeout() {
    mock.timers.enable({ apis: ['setTimeout'] });
    const tasks = [hold(), hold()].map((task) => assert.rejects(task, timedOut));
    await started(1);
    mock.timers.tick(1000);
    await Promise.all(tasks);
    assert.equal(await run({ shared }), 1); // on a new worker; the waiting task never ran
  },

  async runTimeout() {
    mock.timers.enable({ apis: ['setTimeout'] });
    const [stuck, waiting] = [hold(), run({ shared })];
    await started(1);
    mock.timers.tick(1000);
    await assert.rejects(stuck, timedOut);
    assert.equal(await waiting, 1);
  },

  async abort() {
    const controller = new AbortController();
    const [first, second] = [hold(), run({ shared }, { signal: controller.signal })];
    controller.abort(new Error('client left'));
    await assert.rejects(second, /client left/);
    const third = run({ shared }); // in the one place that the queue has
    release();
    assert.deepEqual(await Promise.all([first, third]), [0, 1]);
  },

  async retries() {
    assert.equal(await run({ shared, failures: 2, crash: true }), 2);
    shared.fill(0);
    await assert.rejects(run({ shared, failures: 9 }), /unlucky/);
    assert.equal(shared[0], 3);
  },

  async yields() {
    assert.equal(await turns((log) => forEachChunked('abcdef', log)), 'ab|cd|ef');
  },

  async yieldsToTimers() {
    mock.timers.enable({ apis: ['setTimeout'] });
    let log = '';
    const done = forEachChunked('abcd', (item) => (log += item));
    await nextTurn();
    await nextTurn();
    assert.equal(log, 'ab');
    mock.timers.tick(1);
    await done;
    assert.equal(log, 'abcd');
  },

  async starves() {
    assert.equal(await turns((log) => Promise.all([forEachChunked('abcd', log), forEachChunked('ABCD', log)])), 'abABcdCD');
  },

  async chunkTime() {
    assert.equal(await turns((log) => forEachChunked([2, 2, 2, 5, 1, 1], (ms) => log(ms, (now += ms)))), '222|5|11');
  },

  async chunksPerTurn() {
    assert.equal(await turns((log) => Promise.all(['aaa', 'bbb', 'ccc'].map((items) => forEachChunked(items, log)))), 'ab|ca|bc|ab|c');
  },

  async chunkedLimit() {
    const failing = forEachChunked('ab', (_, index) => assert.equal(index, 0));
    await assert.rejects(forEachChunked('c', assert.fail), full);
    await assert.rejects(failing, assert.AssertionError);
    await forEachChunked([], assert.fail); // the failure gave its place back
  },

  async chunkedConcurrency() {
    const log = await turns((log) => Promise.all([
      forEachChunked('aa', log),
      forEachChunked('bb', log, { priority: 'low' }),
      forEachChunked('cc', log, { priority: 'high' }),
      assert.rejects(forEachChunked('dd', log), full),
    ]));
    assert.equal(log, 'a|a|c|c|b|b');
  },

  async names() {
    const names = ['__proto__', 'a\nthrow 1', 'b\u2028throw 2', '*/ `${c}` \'"\\'];
    assert.deepEqual([...tuning.taskPriorities], names.map((name) => [name, 'high']));
  },
};

await checks[process.argv[2]]();
mock.timers.reset();
await pool.destroy();
