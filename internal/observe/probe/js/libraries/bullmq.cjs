// BullMQ 5 and 6: each job is a unit, named by its queue. A job's own name may be a value.
'use strict';

const { hook } = require('../guard.cjs');
const units = require('../units.cjs');
const { around } = require('../wrap.cjs');

const [succeeded, failed] = [200, 500];

const begin = hook((/** @type {string} */ queue) => {
  const unit = units.begin(`job ${queue}`, {});
  units.route(unit, units.routes.named, `job ${queue}`);
  return unit;
});
const end = hook((unit, status) => unit?.isOpen && units.end(unit, status));

/** @type {Parameters<typeof around>[2]} */
async function runJob(method, worker, args) {
  await undefined; // so that the worker's own loop does not become the job's
  const unit = begin(String(worker.name));
  let status = failed;
  try {
    const result = await Reflect.apply(method, worker, args);
    status = succeeded;
    return result;
  } finally {
    end(unit, status);
  }
}

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'BullMQ',
  file: /[\\/]bullmq[\\/]dist[\\/]cjs[\\/]classes[\\/]worker\.js$/,
  loaded: ({ Worker }) => around(Worker?.prototype, 'callProcessJob', runJob),
};
