// Puts the probe's parts together on the application's loop. Every handle here is
// unreferenced, so none keeps the process alive.
'use strict';

const { Server } = require('node:net');
const { Worker } = require('node:worker_threads');

const { ownResource } = require('./asynchook.cjs');
const { Board } = require('./board.cjs');
const { Budget } = require('./budget.cjs');
const callbacks = require('./callbacks.cjs');
const calls = require('./calls.cjs');
const { now } = require('./clock.cjs');
const { fact, facts } = require('./facts.cjs');
const { fail, guard, onStop, stop } = require('./guard.cjs');
const heap = require('./heap.cjs');
const { Heartbeat } = require('./heartbeat.cjs');
const http = require('./http.cjs');
const { correctReadings } = require('./idle.cjs');
const libuv = require('./libuv.cjs');
const lists = require('./lists.cjs');
const { Live } = require('./live.cjs');
const registry = require('./registry.cjs');
const { Sampler } = require('./sampler.cjs');
const seen = require('./seen.cjs');
const sites = require('./sites.cjs');
const sockets = require('./sockets.cjs');
const { tellSourceMap } = require('./sourcemaps.cjs');
const { Threads } = require('./threads.cjs');
const units = require('./units.cjs');
const { after } = require('./wrap.cjs');

const stateInterval = 250;
const surveyInterval = 1000;
const exitPatience = 1000;
/** Between V8's samples. All of the sampler's cost goes with their number. A round one would keep in step with timers, and miss their work. */
const sampleIntervals = { usual: 21, profiled: 10.5 };

/**
 * What the loop tells the sentinel, besides facts. It has only what has changed.
 * @typedef {object} State
 * @property {import('./threads.cjs').Thread[]} [threads]
 * @property {ReturnType<Live['take']>} [live]
 * @property {ReturnType<typeof heap.survey>} [survey]
 * @property {ReturnType<typeof seen.list>} [seen]
 * @property {boolean} [last]
 */

class Probe {
  #board = new Board();
  #sentinel;
  #heartbeat;
  #threads = new Threads();
  #sampler;
  #live;
  #hasListened = false;
  #nextState = 0;
  #nextSurvey = 0;
  #lastState = '';

  /** @param {import('./settings.cjs').Settings} settings */
  constructor({ address, profile, readOnly, late }) {
    this.#live = new Live();
    this.#sampler = Sampler.possible ? new Sampler(this.#board) : undefined;
    const budget = new Budget(profile);
    const ports = this.#sampler?.ports;
    const epoch = Number(process.hrtime.bigint()) / 1e6 - now();
    const sampleInterval = profile ? sampleIntervals.profiled : sampleIntervals.usual;
    const workerData = { ...late?.workerData, isLate: late !== undefined, address, readOnly, sampleInterval, ports, epoch, board: this.#board.memory, facts: facts.memory, canFollow: budget.isPossible };
    this.#board.due = now();
    const script = late?.sentinel ?? require.resolve('./sentinel.cjs');
    this.#sentinel = ownResource(() => startUnseen(script, { eval: late !== undefined, workerData, transferList: ports }));
    this.#sentinel.on('error', fail);
    this.#sentinel.on('message', guard((message) => this.#hear(message)));
    this.#sentinel.on('exit', stop);
    this.#sentinel.unref();
    // The sentinel goes too, or it would report a blocked loop.
    onStop(() => this.#sentinel.terminate());

    const finish = guard(() => this.#finish());
    this.#sampler?.start(finish, late !== undefined);
    const hasSignals = this.#sampler !== undefined && !late; // V8's sampler sends them
    this.#heartbeat = new Heartbeat(this.#board, budget, (at, lag) => this.#tend(at, lag), hasSignals ? sampleInterval : Infinity);
    if (hasSignals) correctReadings(this.#heartbeat.idle);
    units.start(budget);
    this.#heartbeat.restart();
    process.on('exit', finish);
    onStop(() => process.off('exit', finish));
  }

  get hasListened() {
    return this.#hasListened;
  }

  /** Starts the figures afresh, the first time: loading modules before any client can connect is not lag. */
  serve() {
    if (this.#hasListened) return;
    this.#hasListened = true;
    this.#heartbeat.restart();
    this.#nextSurvey = 0;
    facts.write(fact.listened, describeProgram(), now(), Reflect.get(require('node:cluster'), 'isWorker') ? 1 : 0);
  }

  /** @param {import('node:net').Server} server any that listens, or is about to */
  meet(server) {
    if (!('updateSettings' in server || 'requestTimeout' in server)) return;
    if ('updateSettings' in server) http.followHttp2(/** @type {any} */ (server));
    registry.listening(server);
    this.serve();
    const tellPort = guard(() => {
      const { address = '', port } = Object(server.address());
      facts.write(fact.port, address, port);
    });
    if (server.listening) tellPort();
    else server.once('listening', tellPort);
  }

  /** @param {'retired' | 'recall' | 'cut' | import('./changes.cjs').Change} message from the sentinel */
  #hear(message) {
    if (message === 'retired') {
      stop();
    } else if (message === 'recall') {
      this.#sentinel.postMessage({ seen: seen.list() });
    } else if (message === 'cut') {
      this.#sampler?.cut(now(), Infinity);
    } else {
      this.#live.apply(message);
      this.#tell(now(), false);
    }
  }

  /**
   * @param {number} at
   * @param {number} late
   */
  #tend(at, late) {
    this.#sampler?.cut(at, late);
    sites.tend(at);
    if (at >= this.#nextState) this.#tell(at, false);
  }

  /**
   * Waking the sentinel costs more than all the rest, so it is told only of a change.
   * @param {number} at
   * @param {boolean} last
   */
  #tell(at, last) {
    this.#nextState = at + stateInterval;
    units.sweep(at);
    heap.reportPauses();
    /** @type {State} */
    const state = { threads: this.#threads.list(), live: this.#live.take(), last };
    const text = JSON.stringify(state);
    if (last || at >= this.#nextSurvey) {
      state.survey = heap.survey();
      this.#nextSurvey = at + surveyInterval;
    } else if (text === this.#lastState) {
      return;
    }
    this.#lastState = text;
    this.#sentinel.postMessage(state);
  }

  #finish() {
    const at = now();
    callbacks.finish(at);
    heap.reportPauses();
    this.#heartbeat.beat(at);
    this.#sampler?.cut(at, Infinity);
    this.#tell(at, true);
    this.#board.await('closed', exitPatience);
    stop();
  }
}

/**
 * Starts a thread that has no part in the application's preloads, output or events.
 * @param {string} file
 * @param {import('node:worker_threads').WorkerOptions} options
 */
function startUnseen(file, options) {
  const { nextTick } = process;
  process.nextTick = () => {}; // Node announces a new worker in the next tick
  try {
    // Piping its output would open the application's, and so make those non-blocking.
    return new Worker(file, { ...options, env: {}, execArgv: [], stdout: true, stderr: true });
  } finally {
    process.nextTick = nextTick;
  }
}

/** This waits until the process listens, since pm2 loads the script from one of its own. */
const describeProgram = () => String(process.argv[1]).slice(-1000);

/**
 * @param {import('./settings.cjs').Settings} settings
 * @returns {() => boolean} whether the process serves HTTP
 */
exports.start = (settings) => {
  const probe = new Probe(settings);
  http.start();
  heap.start();
  libuv.start();
  lists.start();
  registry.start();
  sockets.start();
  calls.start(settings.statements ?? false, http.nameRoute);
  sites.start(callbacks.running, (url) => {
    registry.metScript(url);
    tellSourceMap(url);
  });
  // Node 18 has no diagnostics channel for this.
  after(Server.prototype, 'listen', (server) => probe.meet(server));
  if (settings.profile) sites.deepen();
  if (settings.late) meetRunningServers(probe);
  return () => probe.hasListened;
};

/**
 * A cluster's worker has no handle that listens, so its server is found by its connections or its requests.
 * @param {Probe} probe
 */
function meetRunningServers(probe) {
  /** @type {WeakSet<object>} */
  const met = new WeakSet();
  const meet = (/** @type {unknown} */ server) => {
    if (!(server instanceof Server) || met.has(server)) return;
    met.add(server);
    probe.meet(server);
  };
  probe.serve();
  for (const handle of /** @type {any} */ (process)._getActiveHandles()) meet(handle instanceof Server ? handle : handle?.server);
  http.onBegin((_unit, request) => meet(request.socket?.server));
}
