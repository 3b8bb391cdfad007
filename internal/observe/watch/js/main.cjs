// The probe's part on the application's loop: a heartbeat, which hands what has
// been measured to the sentinel. Every handle here is unreferenced, so none
// keeps the process alive. Times are microseconds on the main thread's clock.
'use strict';

const net = require('node:net');
const { monitorEventLoopDelay, performance } = require('node:perf_hooks');
const { clearTimeout, setTimeout } = require('node:timers');
const { Worker } = require('node:worker_threads');

const { Board, now } = require('./board.cjs');
const { explain } = require('./explain.cjs');
const { surveyHeap } = require('./heap.cjs');
const http2 = require('./http2.cjs');
const { Live } = require('./live.cjs');
const { Requests } = require('./requests.cjs');
const { expectFrameworks, findFrameworks } = require('./routes.cjs');
const { Sampler } = require('./sampler.cjs');
const { Threads } = require('./threads.cjs');

const grid = 10_000; // engine.LagInterval
const batchInterval = 100_000;
const surveyInterval = 1_000_000;
const exitPatienceMs = 1000;

/**
 * @typedef {{ due: number, ran: number, idle: number }} Beat
 * @typedef {object} Batch
 * @property {Beat[]} [beats]
 * @property {import('./requests.cjs').Columns} [requests]
 * @property {number} [open] how many requests await an answer
 * @property {{ id: number, method: string, path: string }[]} [running] some of those
 * @property {import('./timeline.cjs').Part} [timeline]
 * @property {import('./threads.cjs').Thread[]} [threads]
 * @property {ReturnType<Live['take']>} [live]
 * @property {object} [survey]
 * @property {boolean} [last]
 */

class Probe {
  #board = new Board();
  #nodeMonitor = monitorEventLoopDelay({ resolution: grid / 1000 });
  #sentinel;
  #threads;
  #requests;
  #sampler;
  #live;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  /** @type {Beat[]} */
  #beats = [];
  #due = 0;
  #nextBatch = 0;
  #nextSurvey = 0;

  /** @param {import('./settings.cjs').Settings} settings */
  constructor({ address, profile, readOnly }) {
    this.#expect(now() + grid);
    this.#sampler = profile && Sampler.possible ? new Sampler(this.#board) : undefined;
    const ports = this.#sampler?.ports;
    this.#sentinel = startUnseen(require.resolve('./sentinel.cjs'), {
      workerData: { address, readOnly, ports, memory: this.#board.memory, epoch: process.hrtime.bigint() / 1000n - BigInt(now()) },
      transferList: ports,
    });
    this.#sentinel.on('error', (error) => this.#fail(error));
    this.#sentinel.on('message', (message) => this.#guard(() => this.#hear(message)));
    this.#sentinel.on('exit', () => this.#stop());
    this.#sentinel.unref();
    const finish = () => this.#guard(() => this.#finish());
    this.#sampler?.start(finish);
    this.#threads = new Threads();
    this.#requests = new Requests(this.#board, profile, (batch) => this.#guard(() => this.#sentinel.postMessage(batch)), (error) => this.#fail(error));
    this.#live = readOnly ? undefined : new Live();
    this.#nodeMonitor.enable();
    this.#expect(now() + grid); // afresh, since the probe's own start is not lag
    this.#sleep();
    process.on('exit', finish);
  }

  /** Starts the figures afresh: loading modules before any client can connect is not lag. */
  listened() {
    if (this.#board.get('listened') === 0) {
      this.#sentinel.postMessage({ program: describeProgram() });
      const at = now();
      this.#expect(at + grid);
      this.#board.set('listened', at);
      this.#nodeMonitor.reset();
      this.#nextSurvey = 0;
    }
  }

  /**
   * An exception in one of the probe's callbacks would end the application, so it ends
   * the probe instead. The sentinel goes too, or it would report a blocked loop.
   * @param {() => void} action
   */
  #guard(action) {
    try {
      action();
    } catch (error) {
      this.#fail(error);
    }
  }

  /** @param {unknown} error */
  #fail(error) {
    explain(`The probe has failed, and the process goes on without it: ${error}`);
    this.#stop();
    this.#sentinel.terminate();
  }

  /** @param {'retired' | import('./changes.cjs').Change} message from the sentinel */
  #hear(message) {
    if (message === 'retired') {
      this.#sentinel.terminate();
    } else if (this.#timer) {
      this.#requests.disown();
      this.#live?.apply(message);
      this.#beat();
      this.#send(false);
    }
  }

  /** @param {number} due */
  #expect(due) {
    this.#board.set('due', (this.#due = due));
  }

  #sleep() {
    const wake = () => {
      this.#requests.disown();
      if (this.#beat() >= this.#nextBatch) this.#send(false);
      this.#sleep();
    };
    this.#timer = setTimeout(() => this.#guard(wake), Math.max(1, Math.ceil((this.#due - now()) / 1000))).unref();
  }

  /** Answers for every instant of the grid up to now, which it returns. */
  #beat() {
    const due = this.#due;
    const ran = now();
    if (ran >= due) {
      const idle = Math.round(performance.nodeTiming.idleTime * 1000);
      this.#beats.push({ due, ran, idle });
      this.#board.release();
      this.#board.set('idle', idle);
      this.#expect(ran - ((ran - due) % grid) + grid);
    }
    return ran;
  }

  /** @param {boolean} last */
  #send(last) {
    const at = now();
    /** @type {Batch} */
    const batch = { beats: this.#beats, ...this.#requests.take(last), threads: this.#threads.list(), live: this.#live?.take(), last };
    if (last || at >= this.#nextSurvey) {
      batch.survey = this.#survey();
      this.#nextSurvey = at + surveyInterval;
    }
    this.#sampler?.cut(this.#beats, last);
    this.#sentinel.postMessage(batch);
    this.#beats = [];
    this.#nextBatch = at + batchInterval;
  }

  /** The figures that cost too much to take for every batch. */
  #survey() {
    const h = this.#nodeMonitor;
    const [mean, p50, p90, p99, max] = [h.mean, h.percentile(50), h.percentile(90), h.percentile(99), h.max].map((ns) =>
      h.max > 0 ? Math.round(ns / 1000) : 0,
    );
    return { ...surveyHeap(), delay: { mean, p50, p90, p99, max } };
  }

  #finish() {
    if (this.#timer) {
      this.#beat();
      this.#send(true);
      this.#board.awaitClose(exitPatienceMs);
      this.#stop();
    }
  }

  /** With nobody to report to, the probe costs nothing more. */
  #stop() {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#nodeMonitor.disable();
    this.#requests.stop();
    this.#sampler?.stop();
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

/** Waits until the process listens, since pm2 loads the script from one of its own. */
function describeProgram() {
  // Node's types describe this module as an import sees it, and not as require does.
  const cluster = /** @type {import('node:cluster').Cluster} */ (/** @type {unknown} */ (require('node:cluster')));
  return { script: String(process.argv[1]), worker: cluster.isWorker };
}

/** @param {import('./settings.cjs').Settings} settings */
exports.start = (settings) => {
  const probe = new Probe(settings);
  expectFrameworks();
  // Node 18 has no diagnostics channel for this.
  net.Server.prototype.listen = new Proxy(net.Server.prototype.listen, {
    apply(listen, server, args) {
      const result = Reflect.apply(listen, server, args);
      if ('updateSettings' in server) http2.follow(server);
      if ('updateSettings' in server || 'requestTimeout' in server) {
        findFrameworks();
        probe.listened();
      }
      return result;
    },
  });
};
