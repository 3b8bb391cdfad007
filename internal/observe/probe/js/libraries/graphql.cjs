// GraphQL over HTTP, with any server: a request's operation, from the start of its JSON body.
'use strict';

const { carry } = require('../callbacks.cjs');
const { hook } = require('../guard.cjs');
const { onBegin } = require('../http.cjs');
const { newMark } = require('../marks.cjs');
const { specify } = require('../units.cjs');
const { around } = require('../wrap.cjs');

const longestStart = 1 << 15;
const name = String.raw`([A-Za-z_]\w{0,59})`;
const gap = String.raw`(?:\s|\\[nrt])`;
const isOperation = new RegExp(String.raw`"query"\s*:\s*"${gap}*(?:(?:query|mutation|subscription|fragment)\b[^"]*?)?\{|"persistedQuery"\s*:`);
const chosen = new RegExp(String.raw`"operationName"\s*:\s*"${name}"`);
const declared = new RegExp(String.raw`"query"\s*:\s*"(?:[^"]*?\}${gap}*|${gap}*)(?:query|mutation|subscription)${gap}+${name}${gap}*[({@]`);

/** @type {ReturnType<typeof newMark<import('../units.cjs').Unit>>} the requests whose bodies have yet to begin */
const awaited = newMark();
let isWrapped = false;
let hasSeenOperation = false;

const read = hook((request, unit, /** @type {Buffer | null} */ chunk) => {
  awaited.set(request, undefined);
  const start = Buffer.isBuffer(chunk) ? chunk.subarray(0, longestStart) : undefined;
  if (!start?.includes('uery"')) return;
  const text = start.toString('latin1');
  const operation = isOperation.test(text) ? (chosen.exec(text) ?? declared.exec(text))?.[1] : undefined;
  hasSeenOperation ||= operation !== undefined;
  if (operation) specify(unit, operation);
});

/**
 * @param {import('../units.cjs').Unit} unit
 * @param {any} request
 */
function awaitBody(unit, request) {
  if (request.method !== 'POST') return;
  awaited.set(request, unit);
  if (hasSeenOperation) carry(unit); // a body parser goes on in the context in which it began
  if (isWrapped) return;
  isWrapped = true;
  around(require('node:http').IncomingMessage.prototype, 'push', (push, message, args) => {
    const waiting = awaited.get(message);
    if (waiting) read(message, waiting, args[0]);
    return Reflect.apply(push, message, args);
  });
}

/** @type {import('../registry.cjs').Library} */
module.exports = { name: 'GraphQL', started: () => onBegin(awaitBody) };
