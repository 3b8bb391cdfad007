// Koa 2 and 3: routes. Its router leaves the pattern on the context.
'use strict';

const { hook } = require('../guard.cjs');
const { unitOf } = require('../http.cjs');
const { route, routes } = require('../units.cjs');
const { before } = require('../wrap.cjs');

/**
 * @param {object} shared the prototype of an application's contexts
 * @param {string} name
 * @param {(unit: import('../units.cjs').Unit | undefined, value: unknown) => void} see
 */
function onAssignment(shared, name, see) {
  const guarded = hook((context, value) => see(unitOf(context.req), value));
  /** @type {WeakMap<object, unknown>} */
  const values = new WeakMap();
  Reflect.defineProperty(shared, name, {
    configurable: true,
    get() {
      return values.get(this);
    },
    set(value) {
      values.set(this, value);
      guarded(this, value);
    },
  });
}

/** @param {{ context: object }} application */
function hookContexts({ context }) {
  if (Object.hasOwn(context, '_matchedRoute')) return;
  onAssignment(context, 'matched', (unit) => unit?.isRouted || route(unit, routes.unmatched, ''));
  onAssignment(context, '_matchedRoute', (unit, pattern) => {
    if (typeof pattern === 'string') route(unit, routes.mounted, pattern);
    else route(unit, routes.byUrl, '');
  });
}

/** @type {import('../registry.cjs').Library} */
module.exports = {
  file: /[\\/]koa[\\/]lib[\\/]application\.js$/,
  loaded: (Koa) => before(Koa.prototype, 'createContext', hookContexts),
};
