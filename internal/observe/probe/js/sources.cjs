// Says what the callbacks of each of Node's asynchronous resources mean.
'use strict';

const { AsyncResource, asyncWrapProviders } = /** @type {any} */ (require('node:async_hooks'));

const { newMark } = require('./marks.cjs');

/** @typedef {import('./context.cjs').Owner} Owner */

/** What can wake the loop. facts.go has the same list. */
const kinds = /** @type {const} */ ({
  other: 0,
  incoming: 1, // a request's headers or body, or room to write more
  immediate: 2,
  timer: 3,
  socket: 4,
  worker: 5,
  compute: 6, // on one of libuv's threads
  file: 7, // likewise, but it mostly waits there
  spawn: 8, // a worker that the request started itself
});

/** @type {[RegExp, number][]} */
const kindsByType = [
  [/^(HTTPINCOMINGMESSAGE|HTTP2|WRITEWRAP|SHUTDOWNWRAP|TCPSERVERWRAP)/, kinds.incoming],
  [/^Immediate$/, kinds.immediate],
  [/^Timeout$/, kinds.timer],
  [/^(TCP|TLS|PIPE)WRAP$/, kinds.socket],
  [/^(MESSAGEPORT|WORKER|Piscina\.?Task|Tinypool\.Task)$/, kinds.worker],
  [/^(FSREQ|FILEHANDLE|DIRHANDLE|GET(ADDR|NAME)INFO)/, kinds.file],
  [/^(ZLIB|(?!HTTP)[A-Z0-9]+REQUEST)$/, kinds.compute],
];

let made = 0;

/** A Source is a resource that the loop calls back. */
class Source {
  id = ++made;
  /** When its work was asked for, if it answers only once. */
  asked = 0;
  /** @type {import('node:net').Socket | undefined} from when a unit writes to it until its peer has been named */
  socket;
  isNamed = false;

  /**
   * @param {number} kind
   * @param {Owner} owner who made it or, for a socket, last wrote to it
   */
  constructor(kind, owner) {
    this.kind = kind;
    this.owner = owner;
  }
}

/**
 * A resource's Source or, if it only carries on what another began, its owner. That is null for none.
 * @type {ReturnType<typeof newMark<Source | Owner | null>>}
 */
const marks = newMark();

/** @type {Map<string, number | undefined>} */
const knownTypes = new Map([
  ['TickObject', undefined],
  ['Microtask', undefined],
]);
const maxKnownTypes = 1000;

/**
 * The kind of a resource, or undefined if it only carries on what another began.
 * @param {string} type
 * @param {object} resource
 */
function kindOf(type, resource) {
  if (knownTypes.has(type)) return knownTypes.get(type);
  let kind = kindsByType.find(([pattern]) => pattern.test(type))?.[1];
  if (kind === undefined && type !== 'HTTPCLIENTREQUEST' && !(resource instanceof AsyncResource)) {
    kind = type in asyncWrapProviders ? kinds.other : kinds.compute; // an addon, such as bcrypt or sharp
  }
  if (knownTypes.size < maxKnownTypes) knownTypes.set(type, kind);
  return kind;
}

/**
 * Reports whether a new resource stands for one call that begins now.
 * @param {number} kind
 * @param {string} type
 */
function isOneCall(kind, type) {
  if (kind === kinds.worker) return type !== 'MESSAGEPORT' && type !== 'WORKER';
  return kind === kinds.timer || kind === kinds.file || (kind === kinds.compute && type !== 'ZLIB');
}

/**
 * The Source of a resource, which is made now if the resource is from before it was followed.
 * @param {any} resource
 * @param {number} kind
 * @returns {Source}
 */
function sourceOf(resource, kind) {
  const mark = marks.get(resource);
  if (mark instanceof Source) return mark;
  const source = new Source(kind, undefined);
  marks.set(resource, source);
  return source;
}

/** @param {any} socket */
const sourceOfSocket = (socket) => (socket?._handle ? sourceOf(socket._handle, kinds.socket) : undefined);

module.exports = { Source, isOneCall, kindOf, kinds, marks, sourceOf, sourceOfSocket };
