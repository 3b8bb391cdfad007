// Says whom each of Node's asynchronous resources works for, and what its
// callbacks mean.
'use strict';

const { AsyncResource, asyncWrapProviders } = /** @type {any} */ (require('node:async_hooks'));

/** @typedef {import('./requests.cjs').Request} Request */

/** What can wake the loop. timeline/part.go has the same list. */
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
  [/^(HTTPINCOMINGMESSAGE|HTTP2|WRITEWRAP|SHUTDOWNWRAP)/, kinds.incoming],
  [/^Immediate$/, kinds.immediate],
  [/^Timeout$/, kinds.timer],
  [/^(TCP|TLS|PIPE)WRAP$/, kinds.socket],
  [/^(MESSAGEPORT|WORKER|Piscina\.?Task|Tinypool\.Task)$/, kinds.worker],
  [/^(FSREQ|FILEHANDLE|DIRHANDLE|GET(ADDR|NAME)INFO)/, kinds.file],
  [/^(ZLIB|(?!HTTP)[A-Z0-9]+REQUEST)$/, kinds.compute],
];

/** Makes a subclass put its fields on an object that already exists. */
class Existing {
  /** @param {object} object */
  constructor(object) {
    return object;
  }
}

/**
 * Keeps a resource's mark in a private field. A symbol would show wherever the
 * application logs a promise, and a WeakMap is much slower.
 */
class Marked extends Existing {
  /** @type {Request | Source | undefined} */
  #mark;

  /** @param {object} resource */
  static get(resource) {
    return #mark in resource ? resource.#mark : undefined;
  }

  /**
   * @param {object} resource
   * @param {Request | Source | undefined} mark
   */
  static set(resource, mark) {
    if (#mark in resource) resource.#mark = mark;
    else if (mark && Object.isExtensible(resource)) new Marked(resource).#mark = mark;
  }
}

/** A Source is the mark of a resource that the loop calls back. Any other has its owner as its mark. */
class Source {
  /** When its work was asked for, if it answers only once. */
  asked = 0;
  /** For a socket, the number of its peer, once it has answered a request. */
  peer = 0;
  /** @type {import('node:net').Socket | undefined} once a request has written to it */
  socket;

  /**
   * @param {number} id
   * @param {number} kind
   * @param {Request | undefined} owner who made it or, for a socket, last wrote to it
   */
  constructor(id, kind, owner) {
    this.id = id;
    this.kind = kind;
    this.owner = owner;
  }
}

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
  if (kind === undefined && !(resource instanceof AsyncResource)) {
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

/** @param {any} socket */
function sourceOfSocket(socket) {
  const mark = socket?._handle && Marked.get(socket._handle);
  return mark instanceof Source ? mark : undefined;
}

module.exports = { Marked, Source, isOneCall, kindOf, kinds, sourceOfSocket };
