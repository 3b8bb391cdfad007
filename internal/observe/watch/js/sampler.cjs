// The loop's part of V8's sampling profiler: it cuts the profile into slices, and
// notes which request had the loop when. V8 hands each slice to the sentinel's
// session, in samples.cjs.
//
// A slice starts before the last one ends. With none running, V8 would discard its
// profiler, and walk the whole heap to make the next.
'use strict';

const { MessageChannel } = require('node:worker_threads');

const { now } = require('./board.cjs');
const { routeOf } = require('./routes.cjs');
const { serveSourceMaps } = require('./sourcemaps.cjs');

const sliceLength = 1_000_000;
const stall = 50_000; // ends a slice early, so that its culprit is named at once
const maxSwitches = 1 << 17; // in a slice; the samples after them have no route
const startPatienceMs = 2000;

/** @typedef {import('./requests.cjs').Request} Request */

/**
 * Who had the loop during a slice.
 * @typedef {object} Owners
 * @property {string} title the slice's
 * @property {number} until when the slice ended
 * @property {number[]} at when the loop changed hands
 * @property {number[]} owner to whom: an index of routes, or -1 for no request
 * @property {{ method: string, path: string, status: number }[]} routes
 */

/** @type {{ at: number[], owner: (Request | undefined)[] } | undefined} while there is a sampler */
let switches;

/** @param {Request | undefined} owner has the loop from now on */
function noteOwner(owner) {
  if (switches && switches.at.length < maxSwitches) {
    switches.owner.push(switches.at.push(now()) < maxSwitches ? owner : undefined);
  }
}

class Sampler {
  #board;
  #owners = new MessageChannel();
  #maps = new MessageChannel();
  /** @type {Pick<Console, 'profile' | 'profileEnd'> | undefined} */
  #v8;
  #slice = 0;
  #sliceEnd = 0;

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
    return [this.#owners.port2, this.#maps.port2];
  }

  /**
   * Blocks until the sentinel has a session, so that V8 sees all of the application's code load.
   * @param {() => void} finish ends the probe, and so that session
   */
  start(finish) {
    this.#board.awaitSession(startPatienceMs);
    this.#v8 = /** @type {any} */ (require('node:inspector')).console;
    this.#v8?.profile(title(this.#slice));
    switches = { at: [], owner: [] };
    serveSourceMaps(this.#maps.port1);
    beforeKillingItself(finish);
  }

  /**
   * Ends the slice, if it is time to.
   * @param {import('./main.cjs').Beat[]} beats those since the last call
   * @param {boolean} last whether the process is ending
   */
  cut(beats, last) {
    if (!switches || !(last || now() >= this.#sliceEnd || beats.some(({ due, ran }) => ran - due >= stall))) return;
    const { at, owner } = switches;
    switches = { at: [], owner: [] };
    const routes = numberRoutes(owner);
    this.#v8?.profile(title(this.#slice + 1));
    this.#owners.port1.postMessage({ title: title(this.#slice), at, ...routes, until: now() });
    this.#v8?.profileEnd(title(this.#slice++));
    this.#sliceEnd = now() + sliceLength;
  }

  stop() {
    switches = undefined;
  }
}

/**
 * A process that sends itself a fatal signal emits no 'exit', and with a session open
 * Node would print that it is waiting for a debugger.
 * @param {() => void} finish
 */
function beforeKillingItself(finish) {
  process.kill = new Proxy(process.kill, {
    apply(kill, self, args) {
      const [pid, signal = 'SIGTERM'] = args;
      if (pid === process.pid && /^SIG(HUP|INT|QUIT|TERM|USR2|KILL)$/.test(signal) && process.listenerCount(signal) === 0) finish();
      return Reflect.apply(kill, self, args);
    },
  });
}

/** @param {number} slice */
const title = (slice) => `tuneloop ${slice}`;

/** @param {(Request | undefined)[]} requests */
function numberRoutes(requests) {
  /** @type {Owners['routes']} */
  const routes = [];
  /** @type {Map<Request, number>} */
  const numbers = new Map();
  const owner = requests.map((r) => {
    if (!r) return -1;
    if (!numbers.has(r)) {
      numbers.set(r, routes.length);
      routes.push({ method: r.method, path: r.incoming ? routeOf(r.incoming, r.url) : r.path, status: r.status });
    }
    return /** @type {number} */ (numbers.get(r));
  });
  return { owner, routes };
}

module.exports = { Sampler, noteOwner };
