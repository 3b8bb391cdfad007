'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');

const sites = require('../js/sites.cjs');

test('a line that is not found at once is sought for some seconds, and then no more', () => {
  const kind = 1;
  sites.seek(sites.newPlace(1), kind);
  const tracedAt = [];
  for (let at = 10; at < 20_000; at += 10) {
    sites.tend(at);
    if (!sites.isWanted(kind)) continue;
    tracedAt.push(at);
    sites.consider({ kind, isOpen: false, began: at });
  }
  assert.deepEqual(tracedAt.slice(0, 7), [10, 20, 30, 40, 50, 300, 550]);
  assert.equal(tracedAt.at(-1), 5300);
});
