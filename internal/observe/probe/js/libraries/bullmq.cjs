// BullMQ 5 and 6: each job is a unit, named by its queue. A job's own name may be a value.
'use strict';

const { now } = require('../clock.cjs');
const { fact, facts } = require('../facts.cjs');
const { hook } = require('../guard.cjs');
const units = require('../units.cjs');
const { around } = require('../wrap.cjs');

const [succeeded, failed] = [200, 500];
/** A worker that takes its next job within this long has had no room meanwhile. */
const longestFetch = 50;

/** @type {WeakMap<object, { running: number, fullFrom: number, fullUntil: number }>} */
const loads = new WeakMap();

/**
 * Counts a job that a worker begins, and returns how long that has waited while the worker had no room.
 * @param {any} worker
 * @param {any} job
 */
function take(worker, job) {
  const load = loads.get(worker) ?? { running: 0, fullFrom: 0, fullUntil: -Infinity };
  loads.set(worker, load);
  const at = now();
  if (at - load.fullUntil > longestFetch) load.fullFrom = at;
  if (++load.running >= worker.opts.concurrency) load.fullUntil = Infinity;
  const age = job.attemptsMade > 0 ? 0 : Date.now() - job.timestamp - (job.opts.delay ?? 0);
  return Math.min(Math.max(age, 0) || 0, at - load.fullFrom);
}

const begin = hook((worker, job) => {
  const unit = units.begin(`job ${worker.name}`, {});
  units.route(unit, units.routes.named, `job ${worker.name}`);
  facts.write(fact.fetched, '', unit?.id, take(worker, job), Math.min(Number(worker.opts.concurrency) || 1, 2 ** 31));
  return unit;
});

const end = hook((worker, unit, status) => {
  const load = loads.get(worker);
  if (load) {
    load.running--;
    load.fullUntil = Math.min(load.fullUntil, now());
  }
  if (unit?.isOpen) units.end(unit, status);
});

/** @type {Parameters<typeof around>[2]} */
async function runJob(method, worker, args) {
  await undefined; // so that the worker's own loop does not become the job's
  const unit = begin(worker, args[0]);
  let status = failed;
  try {
    const result = await Reflect.apply(method, worker, args);
    status = succeeded;
    return result;
  } finally {
    end(worker, unit, status);
  }
}

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'BullMQ',
  file: /[\\/]bullmq[\\/]dist[\\/]cjs[\\/]classes[\\/]worker\.js$/,
  loaded: ({ Worker }) => around(Worker?.prototype, 'callProcessJob', runJob),
};
