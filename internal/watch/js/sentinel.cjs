// The sentinel is the probe's own thread. It sends tuneloop a line of JSON for
// each of the loop's batches, and goes on reporting when those stop coming.
// message.go is the other end.
'use strict';

const { connect } = require('node:net');
const { parentPort, workerData } = require('node:worker_threads');

const { Board, maxPath } = require('./board.cjs');
const { withCpuTime } = require('./threads.cjs');

const silenceMs = 130; // longer than the wait between two batches
const maxUnsent = 4 << 20; // bytes; past this, messages are dropped

const board = new Board(workerData.memory);
const socket = connect(workerData.address);
const silence = setTimeout(send, silenceMs, {});
let dropped = 0;
let open = 0;
let rss = 0;
/** @type {import('./threads.cjs').Thread[]} */
let threads = [];

parentPort?.on('message', send);
process.on('exit', () => board.close());
socket.on('error', () => {}).on('close', () => process.exit()).resume(); // ends this thread only

/** @param {import('./main.cjs').Batch} batch */
function send(batch) {
  silence.refresh();
  open = batch.open ?? open;
  threads = batch.threads ?? threads;
  if (socket.writableLength > maxUnsent) {
    dropped++;
  } else {
    if (batch.requests) batch.requests.path = batch.requests.path.map(withoutQuery);
    socket.write(JSON.stringify({ ...batch, ...status() }) + '\n');
  }
  if (batch.last) socket.end(() => process.exit());
}

function status() {
  const { user, system } = process.cpuUsage();
  return {
    pid: process.pid,
    node: process.version,
    listened: board.get('listened'),
    now: Number(process.hrtime.bigint() / 1000n - /** @type {bigint} */ (workerData.epoch)),
    due: board.get('due'),
    idle: board.get('idle'),
    holder: board.holder(),
    cpu: user + system,
    rss: readRss(),
    threads: threads.map(withCpuTime),
    open,
    dropped,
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

/**
 * A query may hold secrets, and is no part of a route.
 * @param {string} url
 */
function withoutQuery(url) {
  const query = url.indexOf('?');
  return url.slice(0, query < 0 ? maxPath : Math.min(query, maxPath));
}
