// Keeps the probe's faults from the application. An exception in a hook would end the
// process, so it ends the probe instead.
'use strict';

const { now } = require('./clock.cjs');
const { explain } = require('./explain.cjs');

/** One hook in so many is timed, since timing costs about as much as a hook. */
const timedEvery = 17;
/** A hook that took longer was interrupted, by a collection or by another thread. */
const longestHook = 0.03;
/** Node's own work to call a hook takes about as long again as the hook. */
const withDispatch = 2;

/** What the probe's hooks have cost the loop. */
const cost = {
  hooks: 0, // how many have run
  tracing: 0, // how many of those stand for stacks that were taken, which have a budget of their own
  each: 0, // the recent mean time of one
};

/** @type {(() => void)[]} */
const whenStopped = [];
let stopped = false;
let untilTimed = timedEvery;

/** @param {() => void} undo is called once, when the probe stops */
function onStop(undo) {
  whenStopped.push(undo);
}

/** With nobody to report to, the probe costs nothing more. */
function stop() {
  stopped = true;
  for (const undo of whenStopped.splice(0)) undo();
}

/** @param {unknown} error */
function fail(error) {
  if (!stopped) explain(`The probe has failed, and the process goes on without it: ${error}`);
  stop();
}

/**
 * Makes a function that cannot throw, and does nothing once the probe has stopped.
 * @template T
 * @param {(a: any, b: any, c: any, d: any) => T} action
 * @returns {(a?: any, b?: any, c?: any, d?: any) => T | undefined}
 */
function guard(action) {
  return (a, b, c, d) => {
    try {
      return stopped ? undefined : action(a, b, c, d);
    } catch (error) {
      // An overflow is the application's own, which it is about to meet too.
      if (!(error instanceof RangeError && error.message.includes('call stack'))) fail(error);
      return undefined;
    }
  };
}

/**
 * Is guard for a function that runs within the application's work, and so adds to its cost.
 * @template T
 * @param {(a: any, b: any, c: any, d: any) => T} action
 */
function hook(action) {
  return guard((a, b, c, d) => {
    cost.hooks++;
    if (--untilTimed > 0) return action(a, b, c, d);
    untilTimed = timedEvery;
    const from = now();
    const result = action(a, b, c, d);
    const took = withDispatch * Math.min(now() - from, longestHook);
    cost.each += (took - cost.each) / 64;
    return result;
  });
}

/**
 * Counts some of the probe's own time as so many hooks, and returns their number.
 * @param {number} took
 */
function charge(took) {
  const hooks = cost.each > 0 ? took / cost.each : 0;
  cost.hooks += hooks;
  return hooks;
}

module.exports = { charge, cost, fail, guard, hook, onStop, stop };
