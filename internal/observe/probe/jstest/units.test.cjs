'use strict';

const assert = require('node:assert/strict');
const { after, test } = require('node:test');

const { Budget, hooksAreSafe } = require('../js/budget.cjs');
const callbacks = require('../js/callbacks.cjs');
const { now } = require('../js/clock.cjs');
const { cost } = require('../js/guard.cjs');
const units = require('../js/units.cjs');

const needsHooks = { skip: !hooksAreSafe(process.versions.node) };
after(() => callbacks.follow(false));

/** Starts with a budget that has a small debt, and returns a function that says whether the hooks stay on at an instant. */
function inDebt() {
  const budget = new Budget(false);
  units.start(budget);
  return (at) => {
    cost.each = 1;
    cost.hooks += 30;
    units.sweep(at);
    budget.settle(at, 10, 10);
    return callbacks.isFollowing();
  };
}

test('a stream keeps the hooks on for only a while', needsHooks, () => {
  const followsAt = inDebt();
  const stream = units.begin('GET /events', {});
  assert.ok(followsAt(now() + 1000));
  assert.ok(!followsAt(now() + 6000));
  units.end(stream, 200);
});

test('they stay on for a short timer that a unit leaves behind', needsHooks, () => {
  const followsAt = inDebt();
  const order = units.begin('POST /order', {});
  clearTimeout(setTimeout(() => {}, 80));
  units.end(order, 200);
  assert.ok(followsAt(now()));
  assert.ok(!followsAt(now() + 200));
});
