// Cuts all of the loop's busy time into slices, and says of each whose it was and
// what woke the loop for it. The Go package timeline makes stages of those.
'use strict';

const { createHook, executionAsyncResource } = require('node:async_hooks');
const { Socket } = require('node:net');
const { PerformanceObserver, constants, performance } = require('node:perf_hooks');

const { now } = require('./board.cjs');
const { Lists } = require('./lists.cjs');
const { Pools } = require('./pools.cjs');
const { noteOwner } = require('./sampler.cjs');
const { Marked, Source, isOneCall, kindOf, kinds, sourceOfSocket } = require('./sources.cjs');

/** @typedef {import('./requests.cjs').Request} Request */
/** @typedef {Request | undefined} Owner */
/** @typedef {ReturnType<Timeline['take']>} Part */

const nobody = 0; // in place of a request's ID
const theProbe = -1; // likewise
const maxNumbers = 80_000; // of the slices in one batch
const flags = { driver: 1, first: 2 }; // of a slice, as in timeline/part.go
const maxPeers = 32;
const maxPeerName = 100;
const libuvThreads = 4; // by default
/** The longest that Node is taken to have worked towards a callback, as in reading its socket. */
const longestLead = 500;

const { nodeTiming } = performance;
const unknown = new Source(0, kinds.other, undefined);

class Timeline {
  #board;
  #overflow;
  #fail;
  #hook;
  #pools = new Pools(this);
  #lists = new Lists(this);
  #collector = new PerformanceObserver((list) => this.#collected(list.getEntries()));
  #stopped = false;

  /** @type {number[]} for each slice: owner, from, to, kind, source, peer, asked and flags */
  #slices = [];
  /** @type {{ from: number, to: number, major: boolean }[]} */
  #pauses = [];
  /** @type {string[]} what requests have written to, numbered from 1 */
  #peers = [];

  /** @type {Owner} */
  #owner;
  #since = now();
  #driver = false; // a socket's own callback is running
  #first = true; // the slice is the first since the loop called back
  #probing = false; // the probe's own timer is
  #source = unknown; // of the callback that these microtasks follow
  /** @type {{ owner: Owner, asked: number } | undefined} the call that it answers */
  #call;
  #asked = 0; // when the owner asked the source, if it did
  /** @type {Owner[]} the owners of the callbacks that this one is nested in */
  #outer = [];
  #returned = now(); // when the last callback did
  #idle = nodeTiming.idleTime;

  /**
   * @param {import('./board.cjs').Board} board
   * @param {(full: Part) => void} overflow takes a part that cannot wait for take
   * @param {(error: unknown) => void} fail ends the probe
   */
  constructor(board, overflow, fail) {
    this.#fail = fail;
    this.#board = board;
    this.#overflow = overflow;
    this.#collector.observe({ entryTypes: ['gc'] });
    this.#hook = createHook({
      init: this.guard((id, type, _trigger, resource) => this.#created(id, type, resource)),
      before: this.guard(() => this.#enter(Marked.get(executionAsyncResource()))),
      after: this.guard(() => this.#leave()),
    }).enable();

    const wrote = this.guard((socket) => this.#wrote(socket));
    Socket.prototype.write = new Proxy(Socket.prototype.write, {
      apply(write, socket, args) {
        wrote(socket);
        return Reflect.apply(write, socket, args);
      },
    });
  }

  /**
   * Makes a function that cannot harm the application. An exception in an async hook
   * would end the process, so it ends the probe instead.
   * @template T
   * @param {(a: any, b: any, c: any, d: any) => T} action
   * @returns {(a?: any, b?: any, c?: any, d?: any) => T | undefined}
   */
  guard(action) {
    return (a, b, c, d) => {
      try {
        return this.#stopped ? undefined : action(a, b, c, d);
      } catch (error) {
        this.#fail(error);
        return undefined;
      }
    };
  }

  stop() {
    this.#stopped = true;
    this.#hook.disable();
    this.#collector.disconnect();
  }

  /** The request that is running. */
  get owner() {
    return this.#owner;
  }

  /**
   * Gives this callback, and those that bring the body, to a new request.
   * @param {Request} request
   */
  begin(request) {
    if (this.#stopped) return;
    const mark = Marked.get(executionAsyncResource());
    if (mark instanceof Source) mark.owner = request;
    if (this.#owner || this.#source.kind !== kinds.incoming) this.#cut(now());
    this.#assign(request, false);
  }

  /** @param {Request} request has had its answer, so what it does from now on is background work */
  end(request) {
    if (request === this.#owner) this.switchTo(undefined);
    request.asked = undefined;
  }

  /** Says that the running callback is the probe's, and so no part of the application. */
  disown() {
    this.#probing = true;
  }

  /**
   * Gives the rest of this callback to the application's code for a request.
   * @param {Owner} owner
   */
  switchTo(owner, driver = false) {
    if (!owner?.incoming) owner = undefined; // a resource can outlive the request that made it
    if (this.#stopped || (owner === this.#owner && driver === this.#driver)) return;
    this.#cut(now());
    this.#assign(owner, driver);
  }

  /** Hands over all that has happened since the last time. */
  take() {
    if (!this.#stopped) this.#cut(now());
    return this.#takeFinished();
  }

  #takeFinished() {
    this.#collected(this.#collector.takeRecords());
    const threads = parseInt(process.env.UV_THREADPOOL_SIZE ?? '', 10) || libuvThreads;
    const part = { slices: this.#slices, pauses: this.#pauses, peers: this.#peers, threads, ...this.#pools.take(), chunked: this.#lists.take() };
    this.#slices = [];
    this.#pauses = [];
    return part;
  }

  /**
   * @param {number} id
   * @param {string} type
   * @param {any} resource
   */
  #created(id, type, resource) {
    const owner = this.#outer.length > 0 ? this.#owner : undefined; // Node also runs code between callbacks
    const kind = type === 'PROMISE' ? undefined : kindOf(type, resource);
    if (kind === undefined) {
      Marked.set(resource, owner);
      return;
    }
    const source = new Source(id, kind, owner);
    if (owner && isOneCall(kind, type)) source.asked = now();
    // http.Agent wraps a socket's handle anew each time that it reuses it.
    const reused = kind === kinds.socket && resource.handle && Marked.get(resource.handle);
    Marked.set(resource, reused || source);
  }

  /** @param {Request | Source | undefined} mark */
  #enter(mark) {
    const nested = this.#outer.push(this.#owner) > 1;
    if (!(mark instanceof Source)) {
      this.switchTo(mark, nested && this.#driver);
    } else if (!nested) {
      this.#wake(mark);
    } else {
      this.switchTo(mark.owner, this.#driver);
      if (mark.kind === kinds.worker && mark.asked > 0) this.#answer(mark);
    }
  }

  #leave() {
    const outer = this.#outer.pop();
    if (this.#outer.length > 0) this.switchTo(outer, this.#driver);
    else this.#returned = now(); // the slice goes on, since a microtask of the same owner often follows
  }

  /**
   * Begins a callback from the loop itself. Whatever time since the last one the
   * loop did not sleep, Node spent on its way to this one.
   * @param {Source} source
   */
  #wake(source) {
    const at = now();
    const idle = nodeTiming.idleTime;
    const woke = Math.min(at, this.#returned + Math.round((idle - this.#idle) * 1000));
    this.#idle = idle;
    this.#cut(this.#returned);
    this.#since = Math.max(this.#since, woke);
    this.#probing = false;
    this.#first = true;
    this.#call = undefined;
    if (at - this.#since > longestLead && source.kind !== kinds.worker) {
      this.#source = unknown;
      this.#assign(undefined, false);
      this.#cut(at);
      this.#first = true;
    }
    this.#source = source;
    this.#assign(source.owner?.incoming && source.owner, source.kind === kinds.socket);
    if (source.asked > 0) this.#answer(source);
  }

  /** @param {Source} call has its answer in this callback */
  #answer(call) {
    this.#call = { owner: call.owner, asked: call.asked };
    if (call.owner === this.#owner) this.#asked = call.asked;
    call.asked = 0; // for a timer that repeats
  }

  /**
   * @param {Owner} owner
   * @param {boolean} driver
   */
  #assign(owner, driver) {
    if (owner !== this.#owner) noteOwner(owner);
    if (owner) this.#board.hold(owner.method, owner.path);
    else this.#board.release();
    this.#owner = owner;
    this.#driver = driver;
    this.#asked = this.#call && this.#call.owner === owner ? this.#call.asked : (owner?.asked?.get(this.#source) ?? 0);
  }

  /** @param {number} at when the running slice ends, and the next begins */
  #cut(at) {
    if (at <= this.#since) return;
    const owner = this.#owner;
    const source = this.#source;
    const spawned = source.kind === kinds.worker && owner && source.owner === owner && this.#asked === 0;
    const id = owner?.id ?? (this.#probing ? theProbe : nobody);
    const marks = (this.#driver ? flags.driver : 0) | (this.#first ? flags.first : 0);
    if (owner) owner.loop += at - this.#since;
    if (source.socket && source.peer === 0) source.peer = this.#numberPeer(source.socket);
    this.#slices.push(id, this.#since, at, spawned ? kinds.spawn : source.kind, source.id, source.peer, this.#asked, marks);
    this.#since = at;
    this.#first = false;
    if (this.#slices.length >= maxNumbers) this.#overflow(this.#takeFinished());
  }

  /**
   * A reply is parsed in a callback of its socket, which many requests use in turn.
   * So a socket belongs to whoever wrote to it last.
   * @param {any} socket
   */
  #wrote(socket) {
    const source = socket.server ? undefined : sourceOfSocket(socket);
    if (!source) return;
    const owner = (source.owner = this.#owner);
    if (!owner) return;
    source.socket = socket;
    owner.asked ??= new Map();
    // What a driver writes in answer to a reply is part of the same call.
    if (!this.#driver || !owner.asked.has(source)) owner.asked.set(source, now());
  }

  /** @param {any} socket */
  #numberPeer(socket) {
    const host = socket._host ?? socket.remoteAddress;
    const name = host ? `${host}:${socket.remotePort}`.slice(-maxPeerName) : 'socket';
    if (!this.#peers.includes(name) && this.#peers.length < maxPeers) this.#peers.push(name);
    return this.#peers.indexOf(name) + 1 || maxPeers;
  }

  /** @param {import('node:perf_hooks').PerformanceEntry[]} entries */
  #collected(entries) {
    for (const entry of entries) {
      const { kind } = /** @type {any} */ (entry).detail;
      const major = kind === constants.NODE_PERFORMANCE_GC_MAJOR;
      if (major || kind === constants.NODE_PERFORMANCE_GC_MINOR) {
        this.#pauses.push({ from: Math.round(entry.startTime * 1000), to: Math.round((entry.startTime + entry.duration) * 1000), major });
      }
    }
  }
}

module.exports = { Timeline };
