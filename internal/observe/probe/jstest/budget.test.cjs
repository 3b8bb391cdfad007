'use strict';

const assert = require('node:assert/strict');
const { after, test } = require('node:test');

const { Budget, hooksAreSafe, kindOfPath } = require('../js/budget.cjs');
const callbacks = require('../js/callbacks.cjs');
const { cost } = require('../js/guard.cjs');

const needsHooks = { skip: !hooksAreSafe(process.versions.node) };
after(() => callbacks.follow(false));

/** Plays 100 s of a busy loop on which following costs that share of the time, and returns the share that was followed. */
function play(budget, hookShare, eachBeat = () => {}) {
  const beats = 10_000;
  let followed = 0;
  cost.each = 1;
  for (let beat = 1; beat <= beats; beat++) {
    eachBeat(beat);
    if (callbacks.isFollowing()) {
      followed++;
      cost.hooks += 10 * hookShare;
    }
    budget.settle(10 * beat, 10, 10);
  }
  return followed / beats;
}

test('cheap hooks stay on', needsHooks, () => {
  assert.equal(play(new Budget(false), 0.004), 1);
});

test('dear hooks take no more than their share, and are not left off for good', needsHooks, () => {
  const spent = 0.3 * play(new Budget(false), 0.3);
  assert.ok(spent > 0.003 && spent < 0.008, `they took ${spent}`);
});

test('without a limit they stay on', needsHooks, () => {
  assert.equal(play(new Budget(true), 0.5), 1);
});

test('a rare kind is followed though nothing is left, and so is one that has just stalled the loop', needsHooks, () => {
  const budget = new Budget(false);
  const [common, rare] = [1, 2];
  let at = 0;
  const admits = (kind) => budget.admit(kind, (at += 10)) && (budget.release(), true);
  while (admits(common)) {
    cost.each = 1;
    cost.hooks += 3;
    budget.settle(0, 10, 10);
  }
  assert.ok(admits(rare));
  budget.learn(common, 0, 300, 300);
  assert.ok(admits(common));
});

test('a kind is followed more from when an outlier of its own was missed until one is not', needsHooks, () => {
  const budget = new Budget(false);
  const admits = () => budget.admit(1, 0) && (budget.release(), true);
  while (admits()) {
    cost.each = 1;
    cost.hooks += 3;
    budget.settle(0, 10, 10);
  }
  budget.learn(1, -100, -95, 0);
  assert.ok(!admits());
  budget.learn(1, -100, 2000, 0);
  assert.ok(admits());
  budget.learn(1, callbacks.followingSince(), callbacks.followingSince() + 2000, 0);
  assert.ok(!admits());
});

test('what a cold start cost is forgiven once, so that warm units are followed too', needsHooks, () => {
  const budget = new Budget(false);
  const followsAfterABurstAt = (at) => {
    budget.admit(at, at);
    cost.each = 1;
    cost.hooks += 500;
    budget.release();
    budget.settle(at + 10, 10, 10);
    for (let beat = 2; beat < 500; beat++) budget.settle(at + 10 * beat, 10, 10);
    return callbacks.isFollowing();
  };
  assert.deepEqual([followsAfterABurstAt(1000), followsAfterABurstAt(9000)], [true, false]);
});

test('a lull pays for following, unless it comes between rushes', needsHooks, () => {
  const followsAfterALull = (unitsAMillisecond) => {
    const budget = new Budget(false);
    for (let unit = 0; unit < 300; unit++) budget.admit(1, 1000 + unit / unitsAMillisecond) && budget.release();
    const ended = 1000 + 300 / unitsAMillisecond;
    cost.each = 1;
    cost.hooks += 25;
    for (let beat = 1; beat <= 100; beat++) budget.settle(ended + 10 * beat, 10, 0);
    return callbacks.isFollowing();
  };
  assert.deepEqual([followsAfterALull(0.5), followsAfterALull(5)], [true, false]);
});

test('paths that differ only in their IDs are of one kind', () => {
  assert.equal(kindOfPath('GET /users/7/orders'), kindOfPath('GET /users/a81f/orders'));
  assert.notEqual(kindOfPath('GET /users/7/orders'), kindOfPath('GET /users/7/export'));
});

test('hooks are safe from the releases that survive a stack overflow in one', () => {
  const safe = ['18.20.8', '20.19.0', '20.20.0', '22.13.0', '22.22.0', '23.11.0', '24.12.0', '24.13.0', '26.0.0'].filter(hooksAreSafe);
  assert.deepEqual(safe, ['20.20.0', '22.22.0', '24.13.0', '26.0.0']);
});

test('a unit is followed beyond what its kind may borrow if others pile up while the loop has time to spare', needsHooks, () => {
  const isFollowed = (open, cpu) => {
    const budget = new Budget(false);
    let at = 0;
    const admits = (count) => budget.admit(1, (at += 10), false, count) && (budget.release(), true);
    while (admits(2)) {
      cost.each = 1;
      cost.hooks += 3;
      budget.settle(0, 10, cpu);
    }
    return admits(open);
  };
  assert.deepEqual([isFollowed(50, 4), isFollowed(5, 4), isFollowed(50, 10)], [true, false, false]);
});
