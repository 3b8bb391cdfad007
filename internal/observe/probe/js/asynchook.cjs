// Node's asynchronous hook, for the application's callbacks only: neither promises nor the probe's own reach it.
'use strict';

const { createHook, executionAsyncResource } = require('node:async_hooks');
const { promiseHooks } = require('node:v8');

const { Source, kinds, marks } = require('./sources.cjs');

const NativePromise = (async () => {})().constructor; // the application may replace the global one

/** The source of the probe's own callbacks. */
const own = new Source(kinds.other, undefined);
let makingOwn = false;

class AsyncHook {
  #hook;
  /** How many callbacks are under way that are no concern of the probe's. */
  #ignored = 0;

  /**
   * @param {(id: number, type: string, trigger: number, resource: object) => void} created
   * @param {(resource: object, mark: ReturnType<typeof marks.get>) => void} entered
   * @param {() => void} left
   */
  constructor(created, entered, left) {
    // The application's own hooks bring promises here too, and those must cost next to nothing.
    this.#hook = createHook({
      init: (id, type, trigger, resource) => {
        if (type === 'PROMISE') return;
        if (makingOwn) marks.set(resource, own);
        else created(id, type, trigger, resource);
      },
      before: () => {
        const resource = executionAsyncResource();
        const mark = resource instanceof NativePromise ? own : marks.get(resource);
        if (mark === own || this.#ignored > 0) this.#ignored++;
        else entered(resource, mark);
      },
      after: () => {
        if (this.#ignored > 0) this.#ignored--;
        else left();
      },
      .../** @type {object} */ ({ trackPromises: false }),
    });
  }

  /** Before Node 24.16, enabling a hook also hooks every promise, unless this keeps it from that. */
  enable() {
    const { createHook: hookPromises } = promiseHooks;
    this.#ignored = 0;
    if (!hasPromiseHooks()) promiseHooks.createHook = () => () => {};
    try {
      this.#hook.enable();
    } finally {
      promiseHooks.createHook = hookPromises;
    }
  }

  disable() {
    this.#hook.disable();
  }
}

/** Whether the application's own hooks need promises followed. Node then marks each with a symbol. */
function hasPromiseHooks() {
  return Object.getOwnPropertySymbols((async () => {})()).length > 0;
}

/**
 * Makes a resource whose callbacks are the probe's own.
 * @template T
 * @param {() => T} make
 */
function ownResource(make) {
  makingOwn = true;
  try {
    return make();
  } finally {
    makingOwn = false;
  }
}

module.exports = { AsyncHook, ownResource };
