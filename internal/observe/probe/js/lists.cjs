// Follows the calls of forEachChunked in a module from export --live, so that the model
// can cut the same work up in other ways.
'use strict';

const callbacks = require('./callbacks.cjs');
const { now } = require('./clock.cjs');
const { fact, facts } = require('./facts.cjs');
const { hook } = require('./guard.cjs');
const { define } = require('./wrap.cjs');

const sight = hook(callbacks.sight);

/** The module calls this as a list begins, and what it returns as the list ends. */
function beginList() {
  const owner = sight();
  const from = now();
  return hook((/** @type {number} */ items) => {
    if (owner?.isOpen) facts.write(fact.listed, '', now(), from, owner.id, items);
  });
}

function start() {
  define(globalThis, Symbol.for('tuneloop.list'), { value: beginList });
}

module.exports = { start };
