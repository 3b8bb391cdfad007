// Usage: node checks.mjs NAME GUARDED, beside an exported tuning.mjs. Workers are held
// and clocks moved by hand, so nothing here depends on how long anything takes.
import assert from 'node:assert/strict';
import { EventEmitter } from 'node:events';
import { mock } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Piscina } from 'piscina';

const [name, guarded] = process.argv.slice(2);
if (name === 'shedding') mock.timers.enable({ apis: ['setTimeout'] }); // the module sets a timer as it loads
const tuning = await import('./tuning.mjs');
const { poolOptions, forEachChunked, withPriority, guard, admit, tunable } = tuning;
const full = { message: 'Task queue is at limit' };
const timedOut = { name: 'TimeoutError' };

let now = 0;
performance.now = () => now;

// The workers that have begun to start, and whether they are held there.
const starting = new Int32Array(new SharedArrayBuffer(8));
if (['slowStart', 'timeoutDuringStart'].includes(name)) starting[1] = 1;

const pool = new Piscina({ ...poolOptions, recordTiming: false, workerData: { starting }, filename: new URL('worker.mjs', import.meta.url).href });
if (tunable) assert.equal(tunable(pool), pool);
const run = guarded === 'true' ? guard(pool) : (task, options) => pool.run(task, options);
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

// startSlowly holds that many workers in their start-up for a minute.
async function startSlowly(workers) {
  while (Atomics.load(starting, 0) < workers) await nextTurn();
  mock.timers.tick(60_000);
  Atomics.store(starting, 1, 0);
  Atomics.notify(starting, 1);
}

// A movable's value is a new object each time, as in Piscina's own example.
function movable(task) {
  const buffer = new ArrayBuffer(8);
  return Piscina.move({
    [Piscina.transferableSymbol]: [buffer],
    get [Piscina.valueSymbol]() {
      return { ...task, buffer };
    },
  });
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
    const all = ['admit', 'chunkSize', 'forEachChunked', 'guard', 'poolOptions', 'resourceOptions', 'taskPriorities', 'tunable', 'withPriority'];
    assert.deepEqual(Object.keys(tuning), tunable ? all : ['chunkSize', 'forEachChunked', 'poolOptions']);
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

  async slowStart() {
    mock.timers.enable({ apis: ['setTimeout'] });
    const tasks = Promise.all([run({ shared }), run({ shared }), run({ shared })]);
    await startSlowly(1);
    assert.deepEqual((await tasks).sort(), [0, 1, 2]);
  },

  async slowRestart() {
    mock.timers.enable({ apis: ['setTimeout'] });
    const [stuck, waiting] = [hold(), hold()];
    await started(1);
    Atomics.store(starting, 1, 1);
    mock.timers.tick(1000);
    await assert.rejects(stuck, timedOut);
    await startSlowly(2);
    await started(2);
    let ended = false;
    const outcome = assert.rejects(waiting, timedOut).finally(() => (ended = true));
    mock.timers.tick(999);
    await nextTurn();
    assert.equal(ended, false);
    mock.timers.tick(1);
    await outcome;
  },

  async timeoutDuringStart() {
    mock.timers.enable({ apis: ['setTimeout'] });
    const task = run({ shared });
    mock.timers.tick(1000);
    await assert.rejects(task, timedOut);
    await startSlowly(1);
    assert.equal(await run({ shared }), 0);
  },

  async moved() {
    const order = [];
    const tasks = Object.entries({
      low: withPriority(movable({ shared }), 'low'),
      normal: { shared },
      high: withPriority(movable({ shared }), 'high'),
      outside: withPriority(Piscina.move(new Uint8Array(8)), 'critical'),
      inside: Piscina.move(withPriority(new ArrayBuffer(8), 'critical')),
    });
    const first = hold();
    const done = tasks.map(([label, task]) => run(task, task.shared ? {} : { name: 'nothing' }).then(() => order.push(label)));
    release();
    await Promise.all([first, ...done]);
    assert.deepEqual(order, ['outside', 'inside', 'high', 'normal', 'low']);
  },

  async movedFailure() {
    await assert.rejects(run(movable({ shared, failures: 1 })), /unlucky/);
  },

  async emitter() {
    const signal = new EventEmitter();
    assert.equal(await run({ shared }, { signal }), 0);
    assert.equal(signal.listenerCount('abort'), 0);
    const tasks = [run({ shared, hold: true }, { signal }), run({ shared }, { signal })];
    await started(2);
    signal.emit('abort');
    await Promise.all(tasks.map((task) => assert.rejects(task, { name: 'AbortError' })));
    await assert.rejects(run({ shared }, { signal: AbortSignal.abort(new Error('gone')) }), /gone/);
    assert.equal(await run({ shared }), 2);
  },

  async lastWorkerCrashes() {
    const [crashed, ...waiting] = [run({ shared, failures: 1, crash: true }), run({ shared }), run({ shared })];
    await assert.rejects(crashed, /exited/);
    assert.deepEqual(await Promise.all(waiting), [1, 2]);
  },

  async lastWorkerAborted() {
    const controller = new AbortController();
    const first = run({ shared, hold: true }, { signal: controller.signal });
    await started(1);
    const waiting = run({ shared });
    controller.abort(new Error('client left'));
    await assert.rejects(first, /client left/);
    assert.equal(await waiting, 1);
  },

  async cap() {
    const [first, second] = [admit('work', hold), admit('work', () => run({ shared, failures: 9 }))];
    await assert.rejects(admit('work', assert.fail, { priority: 'critical' }), { code: 'ERR_TASK_CAP', statusCode: 503 });
    assert.equal(await admit('other', () => 'free'), 'free');
    release();
    await Promise.all([first, assert.rejects(second, /unlucky/)]);
    assert.deepEqual(await Promise.all([admit('work', () => 1), admit('work', () => 2)]), [1, 2]);
  },

  async shedding() {
    const block = (ms) => {
      now += ms;
      mock.timers.tick(10);
    };
    const idle = (ms) => Array.from({ length: ms / 10 }, () => block(10));
    const served = (task, priority) => admit(task, () => true, { priority }).catch((error) => error.code);
    block(5000); // loading the program
    idle(1000);
    block(320); // 310 + 300 + ... + 0 over 100 samples is 49.6 ms
    assert.equal(await served('page'), true);
    idle(1000);
    block(330); // 52.8 ms
    const answers = [served('page'), served('page', 'high'), served('page', 'critical'), served('work'), served('work', 'low')];
    assert.deepEqual(await Promise.all(answers), ['ERR_SHED', 'ERR_SHED', true, true, 'ERR_SHED']);
    await assert.rejects(admit('page', assert.fail, { priority: 'urgent' }), RangeError);
    idle(670);
    assert.equal(await served('page'), 'ERR_SHED');
    idle(10); // the longest sample is now a second old
    assert.equal(await served('page'), true);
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

  async libraries() {
    const { mysql, mysql_2, knex, db } = tuning.resourceOptions;
    const { default: mysql2 } = await import('mysql2');
    assert.deepEqual([mysql, mysql_2].map((options) => mysql2.createPool(options).config.connectionLimit), [3, 4]);
    const { default: connect } = await import('knex');
    const { max, acquireTimeoutMillis } = connect({ client: 'pg', connection: {}, pool: knex }).client.pool;
    assert.deepEqual([max, acquireTimeoutMillis], [1, 1500]);
    const { default: pg } = await import('pg');
    assert.equal(new pg.Pool(db).options.max, 6);
  },

  async names() {
    const names = ['__proto__', 'a\nthrow 1', 'b\u2028throw 2', '*/ `${c}` \'"\\'];
    assert.deepEqual([...tuning.taskPriorities], names.map((name) => [name, 'critical']));
    assert.deepEqual(Object.entries(tuning.resourceOptions).reverse(), names.map((name) => [name, { max: 7, connectionTimeoutMillis: 1500 }]));
    for (const name of names) await admit(name, () => assert.rejects(admit(name, assert.fail), { code: 'ERR_TASK_CAP' }));
  },
};

await checks[name]();
mock.timers.reset();
await pool.close(); // destroy throws if the answer to one of the module's own pings is on its way
