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

/** @type {[RegExp, string][]} what the calls of each type are named */
const callsByType = [
  [/^Timeout$/, 'setTimeout'],
  [/^(FSREQ|FILEHANDLE|DIRHANDLE)/, 'fs'],
  [/^GETADDRINFO/, 'dns.lookup'],
  [/^GETNAMEINFO/, 'dns.lookupService'],
  [/^QUERYWRAP$/, 'dns.resolve'],
  [/^TCPCONNECTWRAP$/, 'connect'],
  [/^generic$/, 'native addon'], // node-addon-api's name for work that has none, such as sharp's
  [/^PROCESSWRAP$/, 'child process'],
  [/^PBKDF2REQUEST$/, 'crypto.pbkdf2'],
  [/^SCRYPTREQUEST$/, 'crypto.scrypt'],
  [/^ARGON2REQUEST$/, 'crypto.argon2'],
  [/^RANDOMBYTESREQUEST$/, 'crypto.randomBytes'],
  [/^KEYPAIRGENREQUEST$/, 'crypto.generateKeyPair'],
  [/^(SIGN|VERIFY)REQUEST$/, 'crypto.sign'],
  [/^(?!HTTP)[A-Z0-9]+REQUEST$/, 'crypto'],
  [/^(Piscina\.?Task|Tinypool\.Task|MESSAGEPORT|WORKER)$/, 'worker'],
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
  /** When its last callback began. */
  woke = 0;
  /** @type {import('./calls.cjs').Call | undefined} what it answers, if it is no socket */
  call;
  /** @type {import('./sites.cjs').Origin | undefined} how it came to be made, if that was traced */
  origin;
  /** @type {import('./sites.cjs').Place | undefined} of the call that its next callback answers */
  place;

  // These are a timer's.
  delay = 0;
  repeats = false;

  // These are of a call on libuv's threads.
  /** When it was queued, until a thread is free for it. */
  queued = 0;
  /** @type {import('./lines.cjs').Line | undefined} for its place, if no unit waits for it */
  line;

  // These are a socket's.
  /** @type {import('./sockets.cjs').Protocol | undefined} */
  protocol;
  /** @type {Map<string | number, import('./calls.cjs').Call> | undefined} those that are prepared */
  statements;
  /** The ID of the place of a blocking call that no unit made on it, or 0. */
  consumer = 0;
  /** Its driver tells of its calls, so its writes are not read. */
  isToldOf = false;
  /** @type {import('./queues.cjs').Lease | undefined} of whoever has it */
  lease;
  wasLent = false;
  /** @type {import('./replies.cjs').Replies | undefined} if several units may await one at once */
  replies;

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

/** @param {number} kind */
const isLibuvs = (kind) => kind === kinds.compute || kind === kinds.file;

/** @type {Map<number, string>} */
const typesByProvider = new Map(Object.entries(asyncWrapProviders).map(([type, provider]) => [provider, type]));

/**
 * The type of a resource that was made while nothing was followed, as far as the resource shows it.
 * @param {any} resource
 */
function typeOfEarlier(resource) {
  if (resource.type === 'HTTPINCOMINGMESSAGE') return resource.type;
  if (resource._idleTimeout !== undefined) return 'Timeout';
  if (resource.getProviderType) return typesByProvider.get(resource.getProviderType()) ?? 'NONE';
  const isOfAddon = Object.getPrototypeOf(resource) === Object.prototype && !('callback' in resource); // a tick has that
  return isOfAddon ? 'generic' : 'NONE';
}

/**
 * The Source of such a resource. A socket will serve later calls, and a call on libuv's threads may keep later ones waiting.
 * @param {any} resource
 */
function sourceOfEarlier(resource) {
  const type = typeOfEarlier(resource);
  const kind = kindOf(type, resource) ?? kinds.other;
  const matters = type === 'HTTPINCOMINGMESSAGE' || kind === kinds.timer || kind === kinds.socket || isLibuvs(kind);
  const source = sourceOf(resource, matters ? kind : kinds.other);
  if (isLibuvs(kind)) source.call = type === 'ZLIB' ? callOfZlib(resource) : callOf(type, kind);
  return source;
}

/** @type {Map<string, import('./calls.cjs').Call | undefined>} */
const knownCalls = new Map();

/**
 * The call that a type of resource answers, if any.
 * @param {string} type
 * @param {number} kind
 */
function callOf(type, kind) {
  if (!knownCalls.has(type) && knownCalls.size < maxKnownTypes) {
    const name = callsByType.find(([pattern]) => pattern.test(type))?.[1] ?? (kind === kinds.compute && type !== 'ZLIB' ? type : undefined);
    knownCalls.set(type, name ? { name, shape: '' } : undefined);
  }
  return knownCalls.get(type);
}

/**
 * Node names a zlib handle's stream only once the handle has been made.
 * @param {any} handle
 * @returns {import('./calls.cjs').Call | undefined}
 */
function callOfZlib(handle) {
  const stream = handle[Object.getOwnPropertySymbols(handle).find((key) => key.description === 'owner_symbol') ?? ''];
  const name = String(stream?.constructor.name || 'zlib');
  return { name: `zlib.${name[0].toLowerCase()}${name.slice(1)}`, shape: '' };
}

/**
 * Reports whether a new resource stands for one call that begins now.
 * @param {number} kind
 * @param {string} type
 */
function isOneCall(kind, type) {
  if (kind === kinds.other) return callOf(type, kind) !== undefined;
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

module.exports = { Source, callOf, callOfZlib, isLibuvs, isOneCall, kindOf, kinds, marks, sourceOf, sourceOfEarlier, sourceOfSocket };
