// The sentinel's part of V8's sampling profiler: an inspector session on the main
// thread, which opens no port. It takes the slices that sampler.cjs cuts.
// profile.go is the other end.
'use strict';

const { Session } = require('node:inspector');
const { basename, dirname } = require('node:path');

const { LateSamples } = require('./latesamples.cjs');
const { SourceMaps } = require('./sourcemaps.cjs');
const { WorkerSamples } = require('./workersamples.cjs');

const maxName = 200;
const maxUrl = 1000;
const entrySize = 50; // about the characters of a sample or a stack
const maxPart = 1 << 19; // at most about this many characters of a slice go in one message
/**
 * The mean bytes between two of V8's samples of allocations. The heap of a healthy service grows
 * too as it warms up, so they are sparse until the first census, which is taken only if a leak is suspected.
 */
const allocationIntervals = { sparse: 1 << 20, dense: 256 << 10 };
const maxSurvivors = 100; // stacks
const probeFolder = `/${basename(dirname(__dirname))}/${basename(__dirname)}/`;

/** @typedef {import('node:inspector').Profiler.Profile} Profile */

class Samples {
  #session = new Session();
  #sourceMaps;
  #send;
  #epoch;
  /** V8's clock less the loop's, if it is not the machine's. Delays only add to a reading, so the greatest is the best. */
  #offset = -Infinity;
  #sent = Promise.resolve();
  /** @type {Promise<void> | undefined} */
  #closed;
  /** @type {'off' | 'on' | 'switching'} */
  #glimpse = 'off';
  #samplesAllocations = false;
  /** @type {LateSamples | undefined} in place of V8's profiler */
  #late;
  workers = new WorkerSamples((thread, profile) => {
    for (const part of parts(profile, profile.startTime / 1000)) this.#send({ workerSlice: { ...part, thread } });
  });

  /**
   * @param {import('./board.cjs').Board} board
   * @param {{ ports: import('node:worker_threads').MessagePort[], epoch: number, sampleInterval: number, isLate?: boolean }} settings
   * @param {(news: object) => void} send
   */
  constructor(board, { ports: [maps], epoch, sampleInterval, isLate }, send) {
    this.#send = send;
    this.#epoch = epoch;
    this.#sourceMaps = new SourceMaps(maps, (script) => send({ script }));
    this.#session.connectToMainThread();
    if (isLate) {
      const now = () => Number(process.hrtime.bigint()) / 1e6 - epoch;
      this.#late = new LateSamples(this.#session, { now, due: () => board.due, interval: sampleInterval }, (profile, glimpse) => {
        if (glimpse) for (const part of parts(profile, 0)) send({ slice: { ...part, glimpse } });
        else this.#sendSlice(profile, parts(profile, 0));
      });
      return;
    }
    this.#session.on('Profiler.consoleProfileFinished', ({ params: { title, profile } }) => {
      if (title?.startsWith('tuneloop ')) this.#sendSlice(profile, this.#parts(profile)); // any other is the application's own
    });
    this.#session.post('Profiler.setSamplingInterval', { interval: 1000 * sampleInterval });
    this.#session.post('Profiler.enable', () => board.announce('sampling'));
  }

  /**
   * @param {Profile} profile
   * @param {Iterable<object>} all its parts
   */
  #sendSlice(profile, all) {
    this.#sent = this.#sent.then(async () => {
      await this.#sourceMaps.fetch(profile.nodes.map((node) => node.callFrame.url));
      for (const part of all) this.#send({ slice: part });
    });
  }

  /**
   * A blocked loop cuts no slice, so this takes glimpses of it: short profiles beside
   * the running one. V8 answers while JavaScript runs, but not during a native call.
   * @param {boolean} blocked
   */
  glimpse(blocked) {
    if (this.#closed || this.#late) return;
    if (this.#glimpse === 'on') {
      this.#glimpse = 'switching';
      this.#session.post('Profiler.stop', (error, result) => {
        this.#glimpse = 'off';
        if (error || !blocked) return;
        for (const part of this.#parts(result.profile)) this.#send({ slice: { ...part, glimpse: true } });
        this.glimpse(blocked);
      });
    } else if (this.#glimpse === 'off' && blocked) {
      this.#glimpse = 'switching';
      this.#session.post('Profiler.start', () => (this.#glimpse = 'on'));
    }
  }

  /**
   * Samples allocations from now on. If they were being sampled, it first sends those that survive, for which V8 collects the whole heap.
   */
  takeCensus() {
    if (this.#closed) return;
    if (this.#samplesAllocations) {
      this.#session.post('HeapProfiler.stopSampling', (error, result) => {
        if (error) return;
        const allocations = survivors(result.profile.head);
        this.#sent = this.#sent.then(async () => {
          await this.#sourceMaps.fetch(allocations.frames.map(({ url }) => url));
          this.#send({ allocations });
        });
      });
    }
    const samplingInterval = this.#samplesAllocations ? allocationIntervals.dense : allocationIntervals.sparse;
    this.#samplesAllocations = true;
    this.#session.post('HeapProfiler.startSampling', { samplingInterval });
  }

  /** @param {Profile} profile has just ended */
  #parts(profile) {
    const machineNow = Number(process.hrtime.bigint()) / 1e6;
    this.#offset = Math.max(this.#offset, profile.endTime / 1000 - machineNow + this.#epoch);
    return parts(profile, process.platform === 'linux' ? this.#epoch : this.#offset);
  }

  /** Sends the slices that are on their way, and stops the profiler. */
  close() {
    this.#sourceMaps.close();
    this.workers.close();
    this.#late?.close();
    return (this.#closed ??= new Promise((resolve) => this.#session.post('Profiler.disable', resolve)).then(() => {
      this.#session.disconnect();
      return this.#sent;
    }));
  }
}

/**
 * Splits a profile into messages of bounded size, each with the stacks that it needs.
 * @param {Profile} profile
 * @param {number} offset V8's clock less the loop's
 */
function* parts({ nodes, samples = [], timeDeltas = [], startTime, endTime }, offset) {
  /** @type {Tree} */
  const tree = new Map(nodes.map(({ id, callFrame }) => [id, { callFrame, parent: 0 }]));
  for (const { id, children = [] } of nodes) {
    for (const child of children) /** @type {{ parent: number }} */ (tree.get(child)).parent = id;
  }
  let part = new Part(tree);
  let at = startTime / 1000 - offset;
  for (const [i, id] of samples.entries()) {
    at += timeDeltas[i] / 1000;
    part.add(Math.max(0, at), id);
    if (part.size > maxPart) {
      yield { ...part.slice, until: Math.max(0, at) };
      part = new Part(tree);
    }
  }
  yield { ...part.slice, until: Math.max(0, endTime / 1000 - offset) };
}

/**
 * The stacks whose allocations have survived most.
 * @param {import('node:inspector').HeapProfiler.SamplingHeapProfileNode} root
 */
function survivors(root) {
  /** @type {Tree} */
  const tree = new Map();
  const nodes = [{ node: root, parent: 0 }];
  for (const [i, { node, parent }] of nodes.entries()) {
    tree.set(i + 1, { callFrame: node.callFrame, parent });
    for (const child of node.children) nodes.push({ node: child, parent: i + 1 });
  }
  const sized = nodes.map(({ node }, i) => ({ id: i + 1, bytes: node.selfSize })).filter(({ id, bytes }) => id > 1 && bytes > 0);
  const part = new Part(tree);
  const largest = sized.sort((a, b) => b.bytes - a.bytes).slice(0, maxSurvivors).map(({ id, bytes }) => ({ stack: part.stack(id), bytes }));
  return { frames: part.slice.frames, stacks: part.slice.stacks, survivors: largest };
}

/** @typedef {Map<number, { callFrame: import('node:inspector').Runtime.CallFrame, parent: number }>} Tree */

class Part {
  slice = {
    frames: /** @type {{ url: string }[]} */ ([]),
    stacks: /** @type {{ parent: number, frame: number }[]} */ ([]),
    samples: /** @type {{ at: number, stack: number }[]} */ ([]),
  };
  size = 0;
  #tree;
  /** @type {Map<string | number, number>} where each frame and stack is in its list */
  #indexes = new Map();

  /** @param {Tree} tree */
  constructor(tree) {
    this.#tree = tree;
  }

  /**
   * @param {number} at
   * @param {number} id of a node of the tree
   */
  add(at, id) {
    this.slice.samples.push({ at, stack: this.stack(id) });
    this.size += entrySize;
  }

  /**
   * @param {number} id
   * @returns {number} -1 for the root
   */
  stack(id) {
    const node = this.#tree.get(id);
    if (!node?.parent) return -1;
    let index = this.#indexes.get(id);
    if (index === undefined) {
      index = this.slice.stacks.push({ parent: this.stack(node.parent), frame: this.#frame(node.callFrame) }) - 1;
      this.#indexes.set(id, index);
      this.size += entrySize;
    }
    return index;
  }

  /** @param {import('node:inspector').Runtime.CallFrame} callFrame */
  #frame({ functionName, scriptId, url, lineNumber, columnNumber }) {
    const key = `${scriptId}:${lineNumber}:${columnNumber}:${functionName}`;
    let index = this.#indexes.get(key);
    if (index === undefined) {
      const place = url.startsWith('data:') ? 'data:' : url.slice(0, maxUrl); // the rest is the script itself
      const frame = { functionName: functionName.slice(0, maxName), scriptId, url: place, lineNumber, columnNumber, probe: url.includes(probeFolder) };
      index = this.slice.frames.push(frame) - 1;
      this.#indexes.set(key, index);
      this.size += maxUrl;
    }
    return index;
  }
}

module.exports = { Samples };
