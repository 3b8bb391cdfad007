// Says whose code is running after an await. A hook on every promise would make
// promise-heavy code many times slower, so where V8 can carry a value by itself, it does.
'use strict';

const { AsyncLocalStorage } = require('node:async_hooks');
const { promiseHooks } = require('node:v8');

const { cost, guard } = require('./guard.cjs');
const kept = require('./kept.cjs');
const { newMark } = require('./marks.cjs');

/** @typedef {import('./units.cjs').Unit | undefined} Owner */

/**
 * @typedef {object} Context
 * @property {() => Owner} get
 * @property {(owner: Owner) => void} enter gives the rest of this callback, and what it awaits, an owner
 * @property {(following: boolean) => void} [follow] is called before each callback that is followed, and when none will be
 */

/**
 * From Node 24, AsyncLocalStorage rests on V8's value. Before that it has a hook to enable.
 * @returns {Context | undefined}
 */
function fromStorage() {
  /** @type {AsyncLocalStorage<Owner>} */
  const storage = (kept.storage ??= new AsyncLocalStorage());
  if ('_enable' in storage) return undefined;
  return { get: () => storage.getStore(), enter: (owner) => storage.enterWith(owner) };
}

/**
 * Node 22 has V8's value too, but uses it only under a flag that would change the application's
 * own AsyncLocalStorage. Nothing else uses it then, and the inspector can reach it.
 * @returns {Context | undefined}
 */
function fromBinding() {
  try {
    const binding = findInternalBinding()('async_context_frame');
    const { getContinuationPreservedEmbedderData: get, setContinuationPreservedEmbedderData: enter } = binding;
    return typeof get === 'function' && typeof enter === 'function' ? { get, enter } : undefined;
  } catch {
    return undefined;
  }
}

/** @returns {(name: string) => any} the function by which Node's own modules load their C++ */
function findInternalBinding() {
  const session = new (require('node:inspector').Session)();
  /** @type {(method: string, params: object) => any} */
  const ask = (method, params) => {
    let answer;
    session.post(method, params, (_error, result) => (answer = result));
    return answer;
  };
  const propertiesOf = (/** @type {any} */ { value }) => ask('Runtime.getProperties', { objectId: value.objectId, ownProperties: true });
  const named = (/** @type {string} */ name) => (/** @type {any} */ property) => property.name === name;
  const key = 'tuneloop.binding';
  session.connect();
  try {
    const { result: value } = ask('Runtime.evaluate', { expression: 'process._linkedBinding' });
    const scopes = propertiesOf(propertiesOf({ value }).internalProperties.find(named('[[Scopes]]'))).result;
    const closures = scopes.filter((/** @type {any} */ scope) => scope.value.description.startsWith('Closure'));
    const variable = closures.flatMap((/** @type {any} */ scope) => propertiesOf(scope).result).find(named('internalBinding'));
    ask('Runtime.callFunctionOn', { objectId: variable.value.objectId, functionDeclaration: `function () { process['${key}'] = this; }` });
    return Reflect.get(process, key);
  } finally {
    Reflect.deleteProperty(process, key);
    session.disconnect();
  }
}

/** Past so many in one callback, promises are left alone, and stay with its owner. */
const mostPromises = 5000;
/** What the two hooks of one promise cost, as a share of one of the probe's other hooks. */
const promiseCost = 0.25;

/** @returns {Context} */
function fromPromiseHooks() {
  /** @type {ReturnType<typeof newMark<Owner | null>>} */
  const owners = newMark();
  /** @type {Owner} */
  let current;
  let promises = 0;
  /** @type {Function | undefined} */
  let unhook;

  /** @param {boolean} following */
  function follow(following) {
    promises = 0;
    if (following) {
      unhook ??= promiseHooks.createHook({ init, before });
    } else {
      unhook?.();
      unhook = undefined;
    }
  }
  const init = guard((promise) => {
    owners.set(promise, current ?? null);
    cost.hooks += promiseCost;
    if (++promises > mostPromises) follow(false);
  });
  const before = guard((promise) => {
    const owner = owners.get(promise);
    if (owner !== undefined) current = owner ?? undefined;
  });
  return { get: () => current, enter: (owner) => (current = owner), follow };
}

/** @returns {Context} */
function chooseContext() {
  return fromStorage() ?? (parseInt(process.versions.node, 10) >= 22 ? fromBinding() : undefined) ?? fromPromiseHooks();
}

module.exports = { chooseContext };
