// The loop's part of V8's sampling profiler: it cuts the profile into slices. V8 hands
// each to the sentinel's session, in samples.cjs.
//
// A slice starts before the last one ends. With none running, V8 would discard its
// profiler, and walk the whole heap to make the next.
'use strict';

const { MessageChannel } = require('node:worker_threads');

const { ownResource } = require('./asynchook.cjs');
const { now } = require('./clock.cjs');
const { serveSourceMaps } = require('./sourcemaps.cjs');
const { before } = require('./wrap.cjs');

const sliceLength = 2000;
const stall = 50; // ends a slice early, so that its culprit is soon named
const shortestSlice = 500;
const startPatience = 2000;

class Sampler {
  #board;
  #maps = ownResource(() => new MessageChannel());
  /** @type {Pick<Console, 'profile' | 'profileEnd'> | undefined} */
  #v8;
  #slice = 0;
  #began = 0;
  #hasStall = false;

  /** @param {import('./board.cjs').Board} board */
  constructor(board) {
    this.#board = board;
  }

  /** Node's own sessions with the profiler would be sent every slice too, and print it as an error. */
  static get possible() {
    const options = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ');
    return process.features.inspector && !process.env.NODE_V8_COVERAGE && !/--cpu[-_]prof\b|--experimental-test-coverage/.test(options);
  }

  /** The sentinel's ends of the channels. */
  get ports() {
    return [this.#maps.port2];
  }

  /**
   * Blocks until the sentinel has a session, so that V8 sees all of the application's code load. In a
   * process that is already running, the sentinel takes the samples by itself.
   * @param {() => void} finish ends the probe, and so that session
   * @param {boolean} isLate
   */
  start(finish, isLate) {
    serveSourceMaps(this.#maps.port1);
    beforeKillingItself(finish);
    if (isLate) return;
    this.#board.await('sampling', startPatience);
    this.#v8 = /** @type {any} */ (require('node:inspector')).console;
    this.#v8?.profile(title(this.#slice));
    this.#began = now();
  }

  /**
   * Ends the slice, if it is time to.
   * @param {number} at
   * @param {number} late how late the heartbeat is, or Infinity if the process is about to end
   */
  cut(at, late) {
    this.#hasStall ||= late >= stall;
    if (late < Infinity && at - this.#began < (this.#hasStall ? shortestSlice : sliceLength)) return;
    this.#v8?.profile(title(this.#slice + 1));
    this.#v8?.profileEnd(title(this.#slice++));
    this.#began = at;
    this.#hasStall = false;
  }
}

/**
 * A process that sends itself a fatal signal emits no 'exit', and with a session open
 * Node would print that it is waiting for a debugger.
 * @param {() => void} finish
 */
function beforeKillingItself(finish) {
  before(process, 'kill', (_self, [pid, signal = 'SIGTERM']) => {
    if (pid === process.pid && /^SIG(HUP|INT|QUIT|TERM|USR2|KILL)$/.test(signal) && process.listenerCount(signal) === 0) finish();
  });
}

/** @param {number} slice */
const title = (slice) => `tuneloop ${slice}`;

module.exports = { Sampler };
