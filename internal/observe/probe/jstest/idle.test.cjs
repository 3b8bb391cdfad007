'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');

const { Idle } = require('../js/idle.cjs');

/** What libuv has lost of 100 ms. */
function lost(reading, late = 0) {
  const idle = new Idle({ at: 0, counted: 0, thread: 0, callbacks: 0 }, 20);
  idle.update({ at: 100, counted: 0, thread: 0, callbacks: 0, ...reading }, late);
  return idle.lost;
}

test('sleep that a signal hid from libuv is given back', () => {
  assert.equal(lost({ counted: 60, thread: 5 }), 35);
});

test('a blocking call is not sleep, though it takes no CPU time', () => {
  assert.equal(lost({ counted: 20, thread: 1, callbacks: 80 }), 0);
  assert.equal(lost({ counted: 20, thread: 1 }, 80), 0);
});

test('CPU time that the kernel tells of late is not counted as sleep twice', () => {
  const idle = new Idle({ at: 0, counted: 0, thread: 0, callbacks: 0 }, 20);
  idle.update({ at: 10, counted: 0, thread: 13, callbacks: 0 }, 0);
  idle.update({ at: 20, counted: 0, thread: 20, callbacks: 0 }, 0);
  assert.equal(idle.lost, 0);
});

test('a loop that never sleeps is not taken to, though its short blocking calls are not seen', () => {
  const idle = new Idle({ at: 0, counted: 0, thread: 0, callbacks: 0 }, 20);
  for (let at = 10; at <= 10_000; at += 10) idle.update({ at, counted: 0, thread: at / 100, callbacks: 0 }, 0);
  assert.ok(idle.lost <= 200, `it slept for ${idle.lost}`);
});
