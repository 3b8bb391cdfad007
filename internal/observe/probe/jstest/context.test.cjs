'use strict';

const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { test } = require('node:test');
const { inspect } = require('node:util');

const { chooseContext } = require('../js/context.cjs');
const { newMark } = require('../js/marks.cjs');
const { around, before } = require('../js/wrap.cjs');

test("an owner lasts across awaits, beside the application's own storage", async () => {
  const context = chooseContext();
  const storage = new AsyncLocalStorage();
  context.follow?.(true);
  const work = async (owner) => {
    context.enter(owner);
    await null;
    await Promise.resolve().then(() => {});
    return [context.get(), storage.getStore()];
  };
  const seen = await Promise.all([storage.run('theirs', work, 'first'), work('second')]);
  context.follow?.(false);
  assert.deepEqual(seen, [['first', 'theirs'], ['second', undefined]]);
});

test('a mark does not show, and a frozen object is left alone', () => {
  const mark = newMark();
  const [plain, frozen] = [{}, Object.freeze({})];
  mark.set(plain, 1);
  mark.set(frozen, 2);
  assert.deepEqual([mark.get(plain), mark.get(frozen), inspect(plain, { showHidden: true })], [1, undefined, '{}']);
});

test('a method is wrapped once, and keeps its name, length and result', () => {
  const library = { add: Object.assign((a, b) => a + b, { extra: true }) };
  const { name } = library.add;
  const seen = [];
  before(library, 'add', (_self, args) => seen.push(args));
  around(library, 'add', () => assert.fail('it was wrapped twice'));
  assert.deepEqual([library.add(1, 2), library.add.name, library.add.length, library.add.extra, seen], [3, name, 2, true, [[1, 2]]]);
});
