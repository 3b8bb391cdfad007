// Finds calls in what the application writes to its sockets. Going by the protocol, and not
// by the driver, it knows every driver of that protocol, also in a bundle and over TLS.
'use strict';

const { Socket } = require('node:net');

const { awaitsReply } = require('./askers.cjs');
const callbacks = require('./callbacks.cjs');
const calls = require('./calls.cjs');
const { guard, hook } = require('./guard.cjs');
const { sourceOfSocket } = require('./sources.cjs');
const { around } = require('./wrap.cjs');

/**
 * @typedef {object} Protocol
 * @property {(chunk: Buffer | string, statements: Map<string | number, import('./calls.cjs').Call>) => import('./calls.cjs').Call[]} read
 *   finds the calls that a write makes. It is given the connection's prepared statements.
 * @property {(chunk: Buffer | string) => boolean} [prepares] says that a write must be read though nobody is followed
 */

/** @type {Protocol[]} */
const protocols = [
  require('./protocols/http.cjs'),
  require('./protocols/redis.cjs'),
  require('./protocols/mongodb.cjs'),
  require('./protocols/mysql.cjs'),
  require('./protocols/postgres.cjs'),
];

const maxPrepared = 1000;
/** The most bytes that a driver writes to log in. */
const longestGreeting = 1000;

/**
 * @param {import('./sources.cjs').Source} source
 * @param {Buffer | string} chunk
 */
function callsIn(source, chunk) {
  source.statements ??= new Map();
  if (source.statements.size > maxPrepared) source.statements.clear();
  if (source.protocol) return source.protocol.read(chunk, source.statements);
  for (const protocol of protocols) {
    const made = protocol.read(chunk, source.statements);
    if (made.length === 0 && source.statements.size === 0) continue;
    source.protocol = protocol;
    return made;
  }
  return [];
}

/**
 * @param {any} socket whose protocol is not known
 * @returns {import('./calls.cjs').Call | undefined}
 */
function unknownCall({ _host, remoteAddress, remotePort }) {
  return remotePort ? { name: `socket ${_host ?? remoteAddress}:${remotePort}`, shape: '', isUnknown: true } : undefined;
}

/** @type {(chunk: unknown) => chunk is Buffer | string} */
const isReadable = (chunk) => typeof chunk === 'string' || Buffer.isBuffer(chunk);

/** @type {((source: import('./sources.cjs').Source) => void) | undefined} */
let awaitsWrite;

/** @param {(source: import('./sources.cjs').Source) => void} tell is given the socket of the next write */
function onNextWrite(tell) {
  awaitsWrite = tell;
}

const followedWrite = hook((socket, chunk) => {
  const source = sourceOfSocket(socket);
  if (!source) return;
  awaitsWrite?.(source);
  awaitsWrite = undefined;
  if (!source.isNamed) source.socket = socket;
  if (source.isToldOf) return;
  const isFirstOfSocket = !source.protocol;
  const made = isReadable(chunk) ? callsIn(source, chunk) : [];
  for (const call of made) calls.send(source, call, call.isLoose ? socket.bytesWritten === 0 : isFirstOfSocket && socket.bytesWritten < longestGreeting);
  if (made.length > 0 || callbacks.isAnswering(source)) return;
  // An exchange that is no call, such as preparing a statement, must not seem to be more of the last one's reply.
  if (!source.protocol) calls.send(source, unknownCall(socket), false);
  else if (!awaitsReply(source)) calls.send(source, undefined, false);
});

const unfollowedWrite = guard((socket, chunk) => {
  awaitsWrite = undefined;
  if (!isReadable(chunk) || !protocols.some(({ prepares }) => prepares?.(chunk))) return;
  const source = sourceOfSocket(socket);
  if (source) callsIn(source, chunk);
});

function start() {
  around(Socket.prototype, 'write', (write, socket, args) => {
    if (!socket.server && !socket._isStdio) (callbacks.isFollowing() ? followedWrite : unfollowedWrite)(socket, args[0]);
    return Reflect.apply(write, socket, args);
  });
}

module.exports = { onNextWrite, start };
