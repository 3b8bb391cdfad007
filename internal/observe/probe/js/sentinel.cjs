// The sentinel is the probe's own thread. It sends tuneloop the loop's facts as lines of JSON,
// and goes on reporting while the loop is blocked. message.go is the other end.
'use strict';

const { readFileSync } = require('node:fs');
const { connect } = require('node:net');
const { parentPort, resourceLimits, workerData } = require('node:worker_threads');

const { Board } = require('./board.cjs');
const { Changes } = require('./changes.cjs');
const { explain } = require('./explain.cjs');
const { Ring } = require('./ring.cjs');
const { OwnThreads, withCpuTime } = require('./threads.cjs');

const version = 2; // probe.Version
const interval = 125;
/** After a message with this many characters of facts, the next is sent sooner, or the ring might fill. */
const flood = 1 << 18;
const floodInterval = 20;
const longBlock = 250; // worth a glimpse
const maxUnsent = 16 << 20; // bytes; past this, messages are dropped

const board = new Board(workerData.board);
const facts = new Ring(workerData.facts);
const ownThreads = new OwnThreads();
const socket = connect(workerData.address).setNoDelay();
const timer = setTimeout(report, interval, {});
const floodTimer = setTimeout(send, floodInterval, {}).unref();
const samples = workerData.ports ? new (require('./samples.cjs').Samples)(board, workerData, send) : undefined;
const changes = new Changes((change) => parentPort?.postMessage(change), {
  census: () => samples?.takeCensus(),
  recall: () => parentPort?.postMessage('recall'),
  cut: () => parentPort?.postMessage('cut'),
});
let dropped = 0;
/** @type {import('./threads.cjs').Thread[]} */
let threads = [];

if (workerData.token) socket.write(`${workerData.token}\n`);
send({ hello: { version, pid: process.pid, parent: process.ppid, attached: workerData.isLate, node: process.version, epoch: workerData.epoch, sampled: samples !== undefined, canFollow: workerData.canFollow } });
parentPort?.on('message', report);
process.on('exit', () => board.announce('closed'));
process.on('uncaughtException', fail);
socket.on('error', (error) => socket.bytesWritten === 0 && fail(error)); // a later one only means that tuneloop has gone
socket.on('close', retire).resume();
if (!workerData.readOnly) socket.setEncoding('utf8').on('data', (text) => changes.read(String(text)));

/** @param {import('./main.cjs').State} state */
async function report({ threads: listed, live, survey, seen, last }) {
  timer.refresh();
  threads = listed ?? threads;
  if (live) changes.applied(live.applied);
  send({ last, live, seen, survey: survey && { ...survey, oldLimit: survey.oldLimit || usualOldLimit(survey.heapLimit), rss: readRss(), ownCpu: ownThreads.cpuTime() } });
  if (last) {
    clearTimeout(timer);
    await samples?.close();
    socket.end(() => socket.destroy());
  } else {
    samples?.glimpse(now() - board.due > longBlock);
    if (threads.length > 0) samples?.workers.tend(threads.map(withCpuTime));
  }
}

/** @param {unknown} error */
function fail(error) {
  explain(`The probe has failed, and the process goes on without it: ${error}`);
  socket.destroy();
}

/**
 * Leaves it to the loop to end this thread. Node aborts if a thread ends while the
 * main one is closing its inspector session.
 */
async function retire() {
  clearTimeout(timer);
  await samples?.close();
  board.announce('closed');
  parentPort?.postMessage('retired');
}

/** The time on the main thread's clock. */
function now() {
  return Number(process.hrtime.bigint()) / 1e6 - workerData.epoch;
}

/**
 * Sends some news, with the facts so far and the state of the process.
 * @param {object} news
 */
function send(news) {
  const { due } = board; // before the facts, so that they have the beat that it follows
  const taken = facts.take();
  if (taken.length > flood) floodTimer.refresh();
  if (socket.writableEnded) return;
  if (socket.writableLength > maxUnsent) {
    dropped++;
    return;
  }
  const { user, system } = process.cpuUsage();
  const status = { now: now(), due, cpu: (user + system) / 1000, threads: threads.map(withCpuTime), lost: dropped + facts.lost };
  socket.write(`{"facts":"${taken}",${JSON.stringify({ ...news, ...status }).slice(1)}\n`);
}

/**
 * V8 tells only the limit of both generations together, but Node gives a thread the same default for the old one.
 * @param {number} heapLimit
 */
function usualOldLimit(heapLimit) {
  return Math.min(heapLimit, Math.floor((resourceLimits.maxOldGenerationSizeMb ?? Infinity) * 2 ** 20));
}

function readRss() {
  try {
    // On Linux, Node's own reading aborts a process that has closed its stdin or stdout.
    if (process.platform !== 'linux') return process.memoryUsage.rss();
    return 1024 * Number(/VmRSS:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'latin1'))?.[1] ?? 0);
  } catch {
    return 0; // it needs a file descriptor, and the application may have used them all
  }
}
