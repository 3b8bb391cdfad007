// Works out how long the loop has slept. libuv's own count is too low beside V8's sampler,
// whose signal interrupts a sleep and loses the part before. Applications shed load by that
// count, so they are given the right one too.
'use strict';

const perfHooks = require('node:perf_hooks');

const { onStop } = require('./guard.cjs');
const { idleTime } = require('./turns.cjs');
const { around } = require('./wrap.cjs');

/** Linux brings a running thread's CPU time up to date only at each tick of its clock. */
const longestTick = 10;
/** The signals drift against the heartbeat, and for a while may hide far more than they do on average. */
const [margin, mostHidden] = [1.5, 200];

class Idle {
  /** What libuv has failed to count. */
  lost = 0;
  #overdrawn = 0;
  #last;
  #interval;
  /** The most that signals can have hidden lately. */
  #hidden = mostHidden;

  /**
   * @param {Reading} first
   * @param {number} interval between the sampler's signals
   */
  constructor(first, interval) {
    this.#interval = interval;
    this.#last = first;
  }

  /**
   * @typedef {object} Reading totals at one instant
   * @property {number} at
   * @property {number} counted libuv's idle time
   * @property {number} thread the thread's time on a core or waiting for one
   * @property {number} callbacks the time in callbacks that were followed, some of it blocked
   */

  /**
   * Whatever time the loop is not known to have been busy, it slept. But a short blocking call
   * is not known either, so no more is given back than signals can have hidden.
   * @param {Reading} next
   * @param {number} late how long it is known to have been held
   */
  update(next, late) {
    const last = this.#last;
    this.#last = next;
    const busy = Math.max(next.thread - last.thread, next.callbacks - last.callbacks, late);
    const uncounted = next.at - last.at - busy - (next.counted - last.counted) - this.#overdrawn;
    // A signal falls in a sleep with odds of its length to the interval, and hides half of it on average.
    const counted = next.counted - last.counted;
    const longestSleep = Math.min(counted * (1 + longestTick / this.#interval), longestTick);
    this.#hidden = Math.min(mostHidden, this.#hidden + (margin * longestSleep * Math.max(counted, longestSleep)) / (2 * this.#interval));
    const given = Math.min(Math.max(0, uncounted), this.#hidden);
    this.#hidden -= given;
    this.lost += given;
    this.#overdrawn = Math.min(Math.max(0, -uncounted), longestTick);
  }
}

/**
 * Has the application's readings of its loop count what libuv has lost.
 * @param {Idle} idle
 */
function correctReadings(idle) {
  const { performance } = perfHooks;
  /** @type {Parameters<typeof around>[2]} */
  const utilization = (read, self, [earlier, earliest]) => {
    const total = Reflect.apply(read, self, earliest ? [earlier, earliest] : []);
    if (earliest || total.idle + total.active === 0) return total;
    const slept = total.idle + idle.lost - (earlier?.idle ?? 0);
    const active = Math.max(0, total.active - idle.lost - (earlier?.active ?? 0));
    return { idle: slept, active, utilization: active / (slept + active) };
  };
  around(Object.hasOwn(performance, 'eventLoopUtilization') ? performance : Object.getPrototypeOf(performance), 'eventLoopUtilization', utilization);
  around(perfHooks, 'eventLoopUtilization', utilization);
  Object.defineProperty(performance.nodeTiming, 'idleTime', { get: () => idleTime() + idle.lost });
  onStop(() => Object.defineProperty(performance.nodeTiming, 'idleTime', { get: idleTime }));
}

module.exports = { Idle, correctReadings };
