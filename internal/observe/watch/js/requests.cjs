// Follows HTTP requests from their headers to their answer. This is the probe's
// hot path: a request costs one small object and two readings of the clock.
'use strict';

const { channel } = require('node:diagnostics_channel');

const { now } = require('./board.cjs');
const http2 = require('./http2.cjs');
const { routeOf, routed } = require('./routes.cjs');
const { Timeline } = require('./timeline.cjs');

const maxOpen = 65_536; // further requests are not followed
const maxBatch = 1024;
const maxRunning = 256;
const unanswered = 0; // in place of a status

const kRequest = Symbol('tuneloop.request');

/**
 * @typedef {object} Request
 * @property {number} id from 1
 * @property {string} method
 * @property {string} url
 * @property {string} path its route, as far as that is known
 * @property {number} status once it has ended
 * @property {number} start
 * @property {number} loop its time on the loop, if that is profiled
 * @property {object | undefined} incoming Node's request, until it has ended
 * @property {{ destroyed: boolean } | undefined} socket likewise
 * @property {Map<object, number> | undefined} asked when it last called on each socket, if it is profiled
 */

/** Ended requests, as columns, which are the quickest to clone and to parse. */
const newColumns = () => ({
  id: /** @type {number[]} */ ([]), // only if they are profiled
  earliest: /** @type {number[]} */ ([]), // likewise: the last answer on the same connection, or 0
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
  #timeline;
  #begun = 0;
  /** @type {WeakMap<object, number>} when each connection last had an answer */
  #answered = new WeakMap();
  #overflow;
  #ended = newColumns();
  /** @type {Request[]} those that were open at the last sweep, and all since */
  #recent = [];
  /** @type {Request | undefined} */
  #latest;
  #subscriptions;

  /**
   * @param {import('./board.cjs').Board} board
   * @param {boolean} profile
   * @param {(full: import('./main.cjs').Batch) => void} overflow takes a batch that cannot wait for take
   * @param {(error: unknown) => void} fail ends the probe
   */
  constructor(board, profile, overflow, fail) {
    this.#board = board;
    this.#timeline = profile ? new Timeline(board, (timeline) => overflow({ timeline }), fail) : undefined;
    this.#overflow = overflow;
    // These are kept, since Node 18 collects a channel that nothing refers to.
    this.#subscriptions = new Map([
      [channel('http.server.request.start'), this.#onStart],
      [channel('http.server.response.finish'), this.#onFinish],
      [routed, this.#onRouted],
      [http2.started, this.#onStart],
      [http2.finished, this.#onFinish],
    ]);
    for (const [source, listener] of this.#subscriptions) source.subscribe(listener);
  }

  stop() {
    for (const [source, listener] of this.#subscriptions) source.unsubscribe(listener);
    this.#timeline?.stop();
    this.#recent = [];
  }

  /**
   * Hands over the requests that have ended. Node publishes nothing when a client
   * hangs up, so this also looks for those.
   * @param {boolean} last whether the process is ending, and every request with it
   */
  take(last) {
    for (const r of this.#recent) {
      if (r.incoming && (last || r.socket?.destroyed)) this.#end(r, unanswered);
    }
    this.#recent = this.#recent.filter((r) => r.incoming);
    const requests = this.#ended;
    this.#ended = newColumns();
    return { requests, open: this.#recent.length, timeline: this.#timeline?.take(), running: this.#timeline && this.#running() };
  }

  /** Says that the running callback is the probe's own. */
  disown() {
    this.#timeline?.disown();
  }

  /**
   * Notes an answer, and returns when its connection had the one before. A client of
   * HTTP/1 sent the request no earlier than that.
   * @param {Request} r
   */
  #answerOn({ incoming, socket }) {
    if (!socket || /** @type {any} */ (incoming).httpVersionMajor !== 1) return 0;
    const earlier = this.#answered.get(socket) ?? 0;
    this.#answered.set(socket, now());
    return earlier;
  }

  /** Names the oldest open requests, since those that have ended may have waited for them. */
  #running() {
    return this.#recent.slice(0, maxRunning).map((r) => ({ id: r.id, method: r.method, path: routeOf(r.incoming, r.url) }));
  }

  /** @param {any} message */
  #onStart = ({ request, socket }) => {
    if (this.#recent.length === maxOpen) return;
    const { method, url } = request;
    /** @type {Request} */
    const r = { id: ++this.#begun, method, url, path: routeOf(request, url), status: unanswered, start: now(), loop: 0, incoming: request, socket, asked: undefined };
    this.#recent.push(r);
    this.#latest = request[kRequest] = r;
    if (this.#timeline) this.#timeline.begin(r);
    else this.#board.hold(r.method, r.path);
  };

  /** @param {any} request */
  #onRouted = (request) => {
    /** @type {Request | undefined} */
    const r = request[kRequest];
    if (!r?.incoming) return;
    r.path = routeOf(request, r.url);
    if (r === (this.#timeline ? this.#timeline.owner : this.#latest)) this.#board.hold(r.method, r.path);
  };

  /** @param {any} message */
  #onFinish = ({ request, response }) => {
    /** @type {Request | undefined} */
    const r = request[kRequest];
    if (r?.incoming) this.#end(r, typeof response.statusCode === 'number' ? response.statusCode | 0 : 200);
  };

  /**
   * @param {Request} r
   * @param {number} status
   */
  #end(r, status) {
    const took = now() - r.start; // before its last slice ends, or the probe's own work would count as a wait
    if (this.#timeline) this.#timeline.end(r);
    else if (r === this.#latest) this.#board.release();
    const path = routeOf(r.incoming, r.url);
    r.path = path;
    r.status = status;
    const earliest = this.#timeline ? this.#answerOn(r) : 0;
    r.incoming = r.socket = undefined;

    const ended = this.#ended;
    if (this.#timeline) {
      ended.id.push(r.id);
      ended.earliest.push(earliest);
    }
    ended.method.push(r.method);
    ended.path.push(path);
    ended.start.push(r.start);
    ended.took.push(took);
    ended.loop.push(r.loop);
    if (ended.status.push(status) === maxBatch) {
      this.#ended = newColumns();
      this.#overflow({ requests: ended, timeline: this.#timeline?.take() });
    }
  }
}

module.exports = { Requests };
