'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');

const { Ring } = require('../js/ring.cjs');

/** The first number and the text of each fact that is unread. */
function take(ring) {
  const bytes = new Uint8Array(Buffer.from(ring.take(), 'base64')).buffer;
  const facts = [];
  for (let at = 0; at < bytes.byteLength; ) {
    const [head, first] = new Float64Array(bytes, at, 2);
    const text = Buffer.from(bytes, at + 64, 2 * (head >> 8)).toString('utf16le');
    facts.push([first, text]);
    at += 64 + 8 * Math.ceil(text.length / 4);
  }
  return facts;
}

test('facts come out whole and in order, however often the ring wraps', () => {
  const ring = new Ring(Ring.allocate(16));
  for (let round = 0; round < 200; round++) {
    const facts = Array.from({ length: round % 5 }, (_, i) => [round + i, 'é'.repeat((7 * round + i) % 23)]);
    for (const [number, text] of facts) ring.write(1, text, number);
    assert.deepEqual(take(ring), facts);
  }
  assert.equal(ring.lost, 0);
});

test('a full ring keeps what is unread, and counts the rest as lost', () => {
  const ring = new Ring(Ring.allocate(4));
  for (let i = 0; i < 7; i++) ring.write(1, '', i);
  assert.deepEqual([take(ring).map(([number]) => number), ring.lost], [[0, 1, 2, 3], 3]);
  ring.write(1, '', 7);
  assert.deepEqual(take(ring), [[7, '']]);
});
