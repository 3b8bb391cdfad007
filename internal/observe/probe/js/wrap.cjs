// Wraps the methods of Node and of libraries. Each keeps its name, its length and its
// properties, and is put back when the probe stops.
'use strict';

const { channel } = require('node:diagnostics_channel');

const { hook, onStop } = require('./guard.cjs');

/** @type {WeakSet<Function>} */
const wrappers = new WeakSet();

/**
 * Has a method call something else in its place. It reports whether there is such a method,
 * and wraps none twice. Since the application's own code runs within it, call must guard itself.
 * @param {any} owner
 * @param {string} name
 * @param {(method: Function, self: any, args: any[]) => unknown} call
 */
function around(owner, name, call) {
  const method = owner?.[name];
  if (typeof method !== 'function') return false;
  if (wrappers.has(method)) return true;
  const wrapper = function (/** @type {any[]} */ ...args) {
    // @ts-expect-error it is called as a method
    return call(method, this, args);
  };
  Object.defineProperties(wrapper, Object.getOwnPropertyDescriptors(Object.assign(() => {}, method)));
  Object.defineProperties(wrapper, { name: { value: method.name }, length: { value: method.length } });
  wrappers.add(wrapper);
  const wasOwn = Object.hasOwn(owner, name);
  owner[name] = wrapper;
  onStop(() => {
    if (owner[name] !== wrapper) return;
    if (wasOwn) owner[name] = method;
    else delete owner[name];
  });
  return true;
}

/**
 * @param {any} owner
 * @param {string} name
 * @param {(self: any, args: any[]) => void} see is called before the method
 */
function before(owner, name, see) {
  const guarded = hook(see);
  return around(owner, name, (method, self, args) => {
    guarded(self, args);
    return Reflect.apply(method, self, args);
  });
}

/**
 * @param {any} owner
 * @param {string} name
 * @param {(self: any, args: any[], result: any) => void} see is called once the method has returned
 */
function after(owner, name, see) {
  const guarded = hook(see);
  return around(owner, name, (method, self, args) => {
    const result = Reflect.apply(method, self, args);
    guarded(self, args, result);
    return result;
  });
}

/**
 * Defines a property until the probe stops.
 * @param {object} owner
 * @param {PropertyKey} key
 * @param {PropertyDescriptor} descriptor
 */
function define(owner, key, descriptor) {
  if (Reflect.defineProperty(owner, key, { ...descriptor, configurable: true })) onStop(() => Reflect.deleteProperty(owner, key));
}

/**
 * Listens to a diagnostics channel until the probe stops. That also keeps the channel, which Node 18 would collect.
 * @param {string} name
 * @param {(message: any) => void} listener
 */
function subscribe(name, listener) {
  const source = channel(name);
  source.subscribe(listener);
  onStop(() => source.unsubscribe(listener));
}

module.exports = { after, around, before, define, subscribe };
