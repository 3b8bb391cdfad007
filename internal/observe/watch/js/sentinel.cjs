// The sentinel is the probe's own thread. It sends tuneloop a line of JSON for
// each of the loop's batches, and goes on reporting when those stop coming.
// message.go is the other end.
'use strict';

const { connect } = require('node:net');
const { parentPort, workerData } = require('node:worker_threads');

const { Board } = require('./board.cjs');
const { Changes } = require('./changes.cjs');
const { explain } = require('./explain.cjs');
const { withCpuTime } = require('./threads.cjs');

const silenceMs = 130; // longer than the wait between two batches
const longBlock = 250_000; // worth a glimpse
const maxUnsent = 4 << 20; // bytes; past this, messages are dropped

const board = new Board(workerData.memory);
const socket = connect(workerData.address);
const silence = setTimeout(receive, silenceMs, {});
const samples = workerData.ports ? new (require('./samples.cjs').Samples)(board, workerData.ports, send) : undefined;
const changes = new Changes((change) => parentPort?.postMessage(change));
let dropped = 0;
let open = 0;
let rss = 0;
/** @type {import('./threads.cjs').Thread[]} */
let threads = [];
/** @type {object | undefined} what the process runs, once it listens */
let program;

parentPort?.on('message', (message) => (message.program ? (program = message.program) : receive(message)));
process.on('exit', () => board.close());
process.on('uncaughtException', fail);
socket.on('error', (error) => socket.bytesWritten === 0 && fail(error)); // a later one only means that tuneloop has gone
socket.on('close', retire).resume();
if (!workerData.readOnly) socket.setEncoding('utf8').on('data', (text) => changes.read(String(text)));

/** @param {import('./main.cjs').Batch} batch */
async function receive(batch) {
  silence.refresh();
  open = batch.open ?? open;
  threads = batch.threads ?? threads;
  if (batch.live) changes.applied(batch.live.applied);
  send(batch);
  if (batch.last) {
    clearTimeout(silence);
    await samples?.close();
    socket.end(() => socket.destroy());
  } else {
    samples?.glimpse(now() - board.get('due') > longBlock, now);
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
  clearTimeout(silence);
  await samples?.close();
  board.close();
  parentPort?.postMessage('retired');
}

/** The time on the main thread's clock. */
function now() {
  return Number(process.hrtime.bigint() / 1000n - /** @type {bigint} */ (workerData.epoch));
}

/** @param {object} batch */
function send(batch) {
  if (socket.writableLength > maxUnsent) {
    dropped++;
  } else {
    socket.write(JSON.stringify({ ...batch, ...status() }) + '\n');
  }
}

function status() {
  const { user, system } = process.cpuUsage();
  return {
    pid: process.pid,
    node: process.version,
    program,
    listened: program ? board.get('listened') : 0,
    now: now(),
    uptime: Number(process.hrtime.bigint() / 1000n),
    due: board.get('due'),
    idle: board.get('idle'),
    holder: board.holder(),
    cpu: user + system,
    rss: readRss(),
    threads: threads.map(withCpuTime),
    open,
    dropped,
    sampled: samples !== undefined,
  };
}

function readRss() {
  try {
    rss = process.memoryUsage.rss();
  } catch {
    // It needs a file descriptor, and the application may have used them all.
  }
  return rss;
}
