'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { setImmediate: nextTurn, setTimeout: sleep } = require('node:timers/promises');

const { timerSlack, turn } = require('../js/turns.cjs');

// The turns and the sleeps are real. The instants are made up, and so far apart that the length of a real sleep does not matter.
async function seeTurnAt(at) {
  await nextTurn();
  turn.see(at);
  turn.due = at + 10_000;
}

test('what came during a block is from before it, though its turn was first seen after it', { skip: !performance.nodeTiming.uvMetricsInfo }, async () => {
  await seeTurnAt(100_000);
  await nextTurn();
  turn.seeLate(190_000);
  await nextTurn();
  turn.see(190_001);
  assert.deepEqual([turn.from, turn.by], [110_000 + timerSlack, 190_001]);
});

test('what woke the loop has only just come', async () => {
  await seeTurnAt(200_000);
  await sleep(20);
  turn.see(205_000);
  assert.deepEqual([turn.from, turn.by], [205_000, 205_000]);
});

test('a sleep before a block that was not seen does not hide the block', async () => {
  await seeTurnAt(300_000);
  await sleep(20);
  await nextTurn();
  turn.see(390_000);
  assert.ok(turn.from < 310_000, `it is taken to have come at ${turn.from}`);
});
