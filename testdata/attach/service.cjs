// A service to attach to. It prints its port, and /state says what a probe might have left behind.
'use strict';

const { execSync } = require('node:child_process');
const cluster = require('node:cluster');
const fs = require('node:fs');
const http = require('node:http');

function spin() {
  for (;;);
}

function sumUp() {
  let sum = 0;
  for (const began = Date.now(); Date.now() - began < 40; ) sum += 1;
  return sum;
}

function state() {
  globalThis.gc();
  return JSON.stringify({
    heap: process.memoryUsage().heapUsed,
    threads: fs.readdirSync('/proc/self/task').length,
    descriptors: fs.readdirSync('/proc/self/fd').length,
    listeners: [process, server].reduce((sum, emitter) => sum + emitter.eventNames().reduce((n, name) => n + emitter.listenerCount(name), 0), 0),
    inspector: require('node:inspector').url() ?? '',
    isWrapped: String(http.Server.prototype.emit) + String(fs.readFile) + String(http.Agent.prototype.addRequest) !== unwrapped,
  });
}

const unwrapped = String(http.Server.prototype.emit) + String(fs.readFile) + String(http.Agent.prototype.addRequest);
const pool = process.env.DATABASE && new (require('pg').Pool)({ host: '127.0.0.1', port: Number(process.env.DATABASE), user: 'postgres', max: 2 });
const routes = { '/spin': spin, '/sum': sumUp, '/state': state, '/quick': () => 'ok', '/exec': () => execSync('sleep 3'), '/query': () => pool.query('select pg_sleep(0.05)') };
const server = http.createServer(async (request, response) => response.end(String(await routes[request.url]())));

if (process.env.OWN_SIGNAL) process.on('SIGUSR1', () => {});
// With no network but its own, it has to be its own client.
if (process.env.OWN_TRAFFIC) setInterval(() => http.get(`http://127.0.0.1:${server.address().port}/sum`, (answer) => answer.resume()), 200);

if (process.env.CLUSTER && cluster.isPrimary) {
  let listening = 0;
  cluster.on('listening', (_worker, { port }) => ++listening === 2 && console.log(port));
  cluster.fork();
  cluster.fork();
} else {
  // libuv starts its threads at their first use, and keeps them.
  fs.stat('.', () => server.listen(0, '127.0.0.1', () => cluster.isPrimary && console.log(server.address().port)));
}
