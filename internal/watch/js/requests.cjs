// Follows HTTP requests from their headers to their answer. This is the probe's
// hot path: a request costs one small object and two readings of the clock.
'use strict';

const { subscribe, unsubscribe } = require('node:diagnostics_channel');

const { now } = require('./board.cjs');
const { Profiler } = require('./profiler.cjs');

const maxOpen = 65_536; // further requests are not followed
const maxBatch = 1024;
const unanswered = 0; // in place of a status

const kRequest = Symbol('tuneloop.request');

/**
 * @typedef {object} Request
 * @property {string} method
 * @property {string} url
 * @property {number} start
 * @property {number} loop its time on the loop, if that is profiled
 * @property {{ destroyed: boolean } | undefined} socket until it has ended
 */

/** Ended requests, as columns, which are the quickest to clone and to parse. */
const newColumns = () => ({
  method: /** @type {string[]} */ ([]),
  path: /** @type {string[]} */ ([]),
  start: /** @type {number[]} */ ([]),
  took: /** @type {number[]} */ ([]),
  loop: /** @type {number[]} */ ([]),
  status: /** @type {number[]} */ ([]),
});

/** @typedef {ReturnType<typeof newColumns>} Columns */

class Requests {
  #board;
  #profiler;
  #overflow;
  #ended = newColumns();
  /** @type {Request[]} those that were open at the last sweep, and all since */
  #recent = [];
  /** @type {Request | undefined} */
  #latest;

  /**
   * @param {import('./board.cjs').Board} board
   * @param {boolean} profile
   * @param {(full: Columns) => void} overflow takes a batch that cannot wait for take
   */
  constructor(board, profile, overflow) {
    this.#board = board;
    this.#profiler = profile ? new Profiler(board) : undefined;
    this.#overflow = overflow;
    subscribe('http.server.request.start', this.#onStart);
    subscribe('http.server.response.finish', this.#onFinish);
  }

  stop() {
    unsubscribe('http.server.request.start', this.#onStart);
    unsubscribe('http.server.response.finish', this.#onFinish);
    this.#profiler?.stop();
    this.#recent = [];
  }

  /**
   * Hands over the requests that have ended. Node publishes nothing when a client
   * hangs up, so this also looks for those.
   * @param {boolean} last whether the process is ending, and every request with it
   */
  take(last) {
    for (const r of this.#recent) {
      if (r.socket && (last || r.socket.destroyed)) this.#end(r, r.url, unanswered);
    }
    this.#recent = this.#recent.filter((r) => r.socket);
    const requests = this.#ended;
    this.#ended = newColumns();
    return { requests, open: this.#recent.length };
  }

  /** @param {any} message */
  #onStart = ({ request, socket }) => {
    if (this.#recent.length === maxOpen) return;
    /** @type {Request} */
    const r = { method: request.method, url: request.url, start: now(), loop: 0, socket };
    this.#recent.push(r);
    this.#latest = request[kRequest] = r;
    if (this.#profiler) this.#profiler.begin(r);
    else this.#board.hold(r.method, r.url);
  };

  /** @param {any} message */
  #onFinish = ({ request, response }) => {
    /** @type {Request | undefined} */
    const r = request[kRequest];
    if (!r?.socket) return;
    const pattern = request.route?.path; // Express's
    const path = typeof pattern === 'string' && typeof request.baseUrl === 'string' ? request.baseUrl + pattern : r.url;
    this.#end(r, path, typeof response.statusCode === 'number' ? response.statusCode | 0 : 200);
  };

  /**
   * @param {Request} r
   * @param {string} path
   * @param {number} status
   */
  #end(r, path, status) {
    if (this.#profiler) this.#profiler.settle();
    else if (r === this.#latest) this.#board.release();
    r.socket = undefined;

    const ended = this.#ended;
    ended.method.push(r.method);
    ended.path.push(path);
    ended.start.push(r.start);
    ended.took.push(now() - r.start);
    ended.loop.push(r.loop);
    if (ended.status.push(status) === maxBatch) {
      this.#ended = newColumns();
      this.#overflow(ended);
    }
  }
}

module.exports = { Requests };
