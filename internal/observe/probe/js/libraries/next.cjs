// Next.js 13 to 16: routes. It leaves what it has matched on the request.
'use strict';

const { onBegin, onUnrouted, unitOf } = require('../http.cjs');
const { route, routes } = require('../units.cjs');

const meta = Symbol.for('NextInternalRequestMeta');
let isServing = false;

/** @param {any} request */
function name(request) {
  const matched = request[meta];
  if (!matched) return;
  if (!isServing) onBegin((unit) => route(unit, routes.unmatched, ''));
  isServing = true;
  const pattern = matched.match?.definition?.pathname ?? matched.invokeOutput;
  if (typeof pattern === 'string') route(unitOf(request), routes.matched, ` ${pattern}`);
}

/** @type {import('../registry.cjs').Library} */
module.exports = { name: 'Next.js', started: () => onUnrouted(name) };
