// Makes a unit of each request to one of Node's HTTP servers.
'use strict';

const { now } = require('./clock.cjs');
const { hook, onStop } = require('./guard.cjs');
const { newMark } = require('./marks.cjs');
const seen = require('./seen.cjs');
const { turn } = require('./turns.cjs');
const units = require('./units.cjs');
const { after, subscribe } = require('./wrap.cjs');

const maxPath = 256;
const defaultStatus = 200;

/**
 * A mark would be slower here. Express gives each request hidden classes of its own, on which V8 looks every field up afresh.
 * @type {WeakMap<object, import('./units.cjs').Unit>}
 */
const unitsOfRequests = new WeakMap();
/** @type {ReturnType<typeof newMark<import('./units.cjs').Arrival>>} */
const arrivals = newMark();

/** @type {((request: any) => void)[]} */
const lastChances = [];
/** @type {((unit: import('./units.cjs').Unit, request: any) => void)[]} */
const beginnings = [];
/** @type {object | undefined} */
let latest;
let isEndWrapped = false;

/** @param {any} request Node's */
const unitOf = (request) => unitsOfRequests.get(request);

/** The request whose listener is running, for a router that is not given it. */
const latestRequest = () => latest;

/** @param {(typeof beginnings)[number]} see is given each request as it begins */
function onBegin(see) {
  beginnings.push(see);
}

/** @param {import('./units.cjs').Unit} unit */
function nameRoute({ request }) {
  if (request) for (const name of lastChances) name(request);
}

/** @param {(request: any) => void} name is given each request that makes a call or ends with no route */
function onUnrouted(name) {
  lastChances.push(name);
}

/**
 * A query may hold secrets, and is no part of a route.
 * @param {string} url
 */
function pathOf(url) {
  const query = url.indexOf('?');
  return url.slice(0, query < 0 ? maxPath : Math.min(query, maxPath));
}

/**
 * @param {any} request
 * @param {import('./units.cjs').Arrival} arrival
 */
function begin(request, arrival) {
  const unit = units.begin(`${request.method} ${pathOf(request.url)}`, arrival);
  if (!unit) return;
  unitsOfRequests.set(request, unit);
  latest = unit.request = request;
  for (const see of beginnings) see(unit, request);
}

/**
 * @param {any} request
 * @param {unknown} status
 */
function end(request, status) {
  const unit = unitOf(request);
  if (!unit?.isOpen) return;
  if (!unit.isRouted) nameRoute(unit);
  const arrival = unit.connection && arrivals.get(unit.connection);
  const code = typeof status === 'number' ? status | 0 : defaultStatus;
  const at = units.end(unit, code);
  seen.note(request, code, at);
  if (arrival) arrival.earliest = at;
  latest = undefined;
}

const onConnection = hook(({ socket }) => {
  turn.see(now());
  arrivals.set(socket, { acceptedFrom: turn.from });
});

const onRequest = hook(({ request, socket }) => {
  let arrival = arrivals.get(socket);
  if (!arrival?.connection) {
    const accepted = arrival ?? (socket._parent && arrivals.get(socket._parent)); // TLS has a socket of its own
    arrival = { connection: socket, port: socket.remotePort, earliest: 0, acceptedFrom: accepted?.acceptedFrom ?? turn.from };
    arrivals.set(socket, arrival);
  }
  if (!isEndWrapped) wrapEnd();
  begin(request, arrival);
  arrival.acceptedFrom = undefined;
});

const onFinish = hook(({ request, response }) => {
  if (unitOf(request)?.isOpen) end(request, response.statusCode);
});

/**
 * A client has its answer as soon as the kernel has all of it. Node says so only later, after
 * whatever else the handler does, and never if the client has left.
 */
function wrapEnd() {
  isEndWrapped = true;
  after(require('node:http').ServerResponse.prototype, 'end', (response) => {
    const { socket, req: request } = response;
    if (request?.socket?.destroyed || socket?.writableLength === 0) end(request, response.statusCode);
  });
}

function start() {
  subscribe('net.server.socket', onConnection);
  subscribe('http.server.request.start', onRequest);
  subscribe('http.server.response.finish', onFinish);
}

/** @type {WeakSet<object>} */
const http2Servers = new WeakSet();

const onStream = hook((request, /** @type {import('node:http2').ServerHttp2Stream} */ stream) => {
  begin(request, { connection: { get destroyed() { return stream.destroyed && !wasAnswered(stream); } } });
  stream.once('close', hook(() => wasAnswered(stream) && end(request, stream.sentHeaders?.[':status'])));
});

/** @param {import('node:http2').ServerHttp2Stream} stream */
const wasAnswered = (stream) => stream.headersSent && !stream.aborted;

/** @param {import('node:http2').Http2Server} server */
function followHttp2(server) {
  if (http2Servers.has(server)) return;
  http2Servers.add(server);
  // A listener for requests would turn on the compatibility API, which frameworks use.
  const [event, listener] = /** @type {[string, (...args: any[]) => void]} */ (server.listenerCount('request') > 0
    ? ['request', (request) => request.httpVersionMajor === 2 && onStream(request, request.stream)]
    : ['stream', (stream, headers) => onStream({ method: headers[':method'] ?? '', url: headers[':path'] ?? '' }, stream)]);
  server.prependListener(event, listener);
  onStop(() => server.off(event, listener));
}

module.exports = { followHttp2, latestRequest, nameRoute, onBegin, onUnrouted, pathOf, start, unitOf };
