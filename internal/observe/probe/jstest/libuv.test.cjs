'use strict';

const assert = require('node:assert/strict');
const { hkdf, pbkdf2, randomBytes, scrypt, subtle } = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const { after, mock, test } = require('node:test');
const { promisify } = require('node:util');
const { runInThisContext } = require('node:vm');
const { Gzip, gzip } = require('node:zlib');

const markers = mock.method(fs, 'fstat').mock;

const callbacks = require('../js/callbacks.cjs');
const { fact, facts } = require('../js/facts.cjs');
const sites = require('../js/sites.cjs');
const units = require('../js/units.cjs');
require('../js/libuv.cjs').start();

const written = mock.method(facts, 'write').mock;
const hash = (rounds) => promisify(pbkdf2)('word', 'salt', rounds, 64, 'sha512');
const toldOf = (kind) => written.calls.filter((call) => call.arguments[0] === kind).length;

const application = '/app/invite.js';

/** The application's lines that have been told of for a place. */
function linesOf(place) {
  for (let beat = 0; beat < 10; beat++) sites.tend(0);
  const isOwnFrame = ([kind, text, id]) => kind === fact.frame && id === place && text.endsWith(application);
  return written.calls.map((call) => call.arguments).filter(isOwnFrame).map((frame) => frame[4]);
}

after(() => callbacks.follow(false));

/** Follows some calls from the start, and returns how many markers they took and how many were said to be taken up. */
async function counts(calls) {
  callbacks.follow(false);
  callbacks.follow(true);
  markers.resetCalls();
  written.resetCalls();
  await calls();
  return { markers: markers.callCount(), takenUp: toldOf(fact.takenUp) };
}

test('until it serves, the probe starts none of libuv\'s threads', async () => {
  assert.deepEqual(await counts(() => hash(1)), { markers: 0, takenUp: 0 });
  mock.method(units, 'haveBegun', () => true);
});

test('each call that is beside another has a marker', async () => {
  assert.deepEqual(await counts(() => Promise.all([hash(1), hash(1), hash(1)])), { markers: 3, takenUp: 3 });
});

test('calls that are made together have one place, though the stack is read for only the first', async () => {
  await counts(() => Promise.all([1, 2, 3].map(() => promisify(hkdf)('sha256', 'key', 'salt', 'info', 16))));
  const places = written.calls.filter((call) => call.arguments[0] === fact.called).map((call) => call.arguments[5]);
  assert.deepEqual(places, Array(3).fill(places[0]));
});

test('a call that a library makes as it is answered has the line of the call that led to it', async () => {
  const source = '(randomBytes, pbkdf2) => new Promise((resolve) => randomBytes(8, (_, salt) => pbkdf2("word", salt, 1, 8, "sha1", resolve)))';
  const saltedHash = runInThisContext(source, { filename: '/node_modules/hasher/index.js' });
  const invite = runInThisContext('(hash, ...args) =>\n hash(...args)', { filename: application });
  await counts(() => invite(saltedHash, randomBytes, pbkdf2));
  const lines = written.calls.filter((call) => call.arguments[0] === fact.called).map((call) => linesOf(call.arguments[5]));
  assert.deepEqual(lines, [[2], [2]]);
});

test('of calls in a row only the first has, since each leaves a thread free', async () => {
  assert.deepEqual(await counts(() => hash(1).then(() => hash(1)).then(() => hash(1))), { markers: 1, takenUp: 3 });
});

test('zlib\'s work is a call', async () => {
  assert.equal((await counts(() => promisify(gzip)('text'))).markers, 1);
});

test('so is that of a class with no name', async () => {
  assert.equal((await counts(() => once(new (class extends Gzip {})().end('text').resume(), 'end'))).markers, 1);
});

test('crypto\'s work is a call only if it leaves the loop', async () => {
  assert.equal((await counts(() => randomBytes(16))).markers, 0);
  assert.equal((await counts(() => subtle.digest('SHA-256', Buffer.alloc(1 << 20)))).markers, 1);
});

test('a call from before the hooks came on is named', async () => {
  callbacks.follow(false);
  const earlier = promisify(scrypt)('word', 'salt', 64);
  await counts(() => earlier);
  assert.ok(written.calls.some((call) => call.arguments[0] === fact.place && call.arguments[1].startsWith('crypto.scrypt')));
});
