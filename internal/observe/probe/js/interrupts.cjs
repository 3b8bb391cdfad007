// Samples a thread by having the inspector interrupt it to read its stack. V8's own profiler stops a
// process for a walk of its whole heap as it starts, and misses code that was optimised before then.
'use strict';

/** Runs on the thread, between any two steps of its code, so it may use nothing from outside itself. */
function readStack() {
  /** @param {NodeJS.CallSite} site V8 places a function's first step at its parameters, which follow its name. */
  const isEntering = (site) => site.getLineNumber() === site.getEnclosingLineNumber()
    && Number(site.getColumnNumber()) - Number(site.getEnclosingColumnNumber()) <= 'static async function* '.length + String(site.getFunctionName()).length;
  const at = Number(process.hrtime.bigint()) / 1e6;
  const holder = { stack: [] };
  const limit = Error.stackTraceLimit;
  const prepare = Object.getOwnPropertyDescriptor(Error, 'prepareStackTrace');
  if (!Reflect.defineProperty(Error, 'prepareStackTrace', { configurable: true, value: (/** @type {unknown} */ _, /** @type {unknown} */ sites) => sites })) return undefined;
  try {
    Reflect.set(Error, 'stackTraceLimit', 100);
    Error.captureStackTrace(holder, readStack);
    const sites = /** @type {NodeJS.CallSite[]} */ (holder.stack).slice(1).filter((site) => !site.isAsync());
    return JSON.stringify([at, ...sites.map((site) => [site.getFunctionName() ?? '', site.getFileName() ?? '', site.getEnclosingLineNumber() ?? 0,
      site.getEnclosingColumnNumber() ?? 0, isEntering(site), site.getFileName() ? '' : site.getTypeName()])]);
  } finally {
    Reflect.set(Error, 'stackTraceLimit', limit);
    if (prepare) Reflect.defineProperty(Error, 'prepareStackTrace', prepare);
    else Reflect.deleteProperty(Error, 'prepareStackTrace');
  }
}

/** The parameters of Runtime.evaluate that take a sample. */
const request = { expression: `(${readStack})()`, silent: true };

/** A thread that takes longer than this to be interrupted was in a native call. By then, its caller may have returned. */
const native = 1;
const maxSamples = 50_000;

/** @typedef {[name: string, url: string, line: number, column: number, isEntering: boolean, type: string]} Site */

/** A Recording puts samples into the form of one of V8's profiles. Its times are in milliseconds. */
class Recording {
  /** @type {import('node:inspector').Profiler.ProfileNode[]} */
  #nodes = [];
  /** @type {Map<string, number>} */
  #ids = new Map();
  /** @type {number[]} */
  #samples = [];
  /** @type {number[]} */
  #deltas = [];
  #interval;
  #start;
  #end;

  /**
   * @param {number} start
   * @param {number} interval between samples
   */
  constructor(start, interval) {
    this.#start = this.#end = start;
    this.#interval = interval;
    this.#child(0, ['(root)', '', 0, 0, false, '']);
  }

  /**
   * @param {number} asked
   * @param {number} answered
   * @param {unknown} answer the value of the request, or nothing for a thread that was asleep
   */
  add(asked, answered, answer) {
    const [interrupted, ...sites] = /** @type {[number, ...Site[]]} */ (typeof answer === 'string' ? JSON.parse(answer) : [0]);
    const askedOnMachine = Number(process.hrtime.bigint()) / 1e6 - (answered - asked);
    if (interrupted - askedOnMachine > native) {
      // It was stopped only as it entered the next function, which has done nothing yet.
      if (sites[0]?.[4]) sites.shift();
      sites.unshift(['(a native call)', '', 0, 0, false, '']);
    }
    if (sites.length === 0) sites.push(['(program)', '', 0, 0, false, '']);
    const id = sites.reduceRight((parent, site) => this.#child(parent, site), 1);
    for (let at = asked; at <= answered && this.#samples.length < maxSamples; at += this.#interval) {
      this.#samples.push(id);
      this.#deltas.push(1000 * (at - this.#end));
      this.#end = at;
    }
  }

  /**
   * @param {number} parent
   * @param {Site} site
   */
  #child(parent, [name, url, line, column, , type]) {
    const key = `${parent}:${line}:${column}:${name}:${url}`;
    let id = this.#ids.get(key);
    if (id === undefined) {
      const functionName = type === 'RegExp' ? 'RegExp: ' : name;
      id = this.#nodes.push({ id: this.#nodes.length + 1, children: [], callFrame: { functionName, url, scriptId: url, lineNumber: line - 1, columnNumber: column - 1 } });
      this.#nodes[parent - 1]?.children?.push(id);
      this.#ids.set(key, id);
    }
    return id;
  }

  /** @returns {import('node:inspector').Profiler.Profile} */
  get profile() {
    return { nodes: this.#nodes, samples: this.#samples, timeDeltas: this.#deltas, startTime: 1000 * this.#start, endTime: 1000 * this.#end };
  }
}

module.exports = { Recording, request };
