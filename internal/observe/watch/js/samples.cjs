// The sentinel's part of V8's sampling profiler: an inspector session on the main
// thread, which opens no port. It takes the slices that sampler.cjs cuts, and gives
// each sample its route. slice.go is the other end.
'use strict';

const { Session } = require('node:inspector');
const { basename, dirname } = require('node:path');
const { receiveMessageOnPort } = require('node:worker_threads');

const { SourceMaps } = require('./sourcemaps.cjs');

const interval = 10_000; // between samples; all of the cost goes with their number
const maxName = 200;
const maxUrl = 1000;
const entrySize = 50; // about the characters of a sample or a stack
const maxPart = 1 << 19; // at most about this many characters of a slice go in one message
const probeFolder = `/${basename(dirname(__dirname))}/${basename(__dirname)}/`;

/** @typedef {import('node:inspector').Profiler.Profile} Profile */
/** @typedef {import('./sampler.cjs').Owners} Owners */

class Samples {
  #session = new Session();
  #board;
  #sourceMaps;
  #send;
  /** V8's clock less the loop's. Delays only add to a reading of it, so the least is the best. */
  #offset = Infinity;
  #sent = Promise.resolve();
  /** @type {Promise<void> | undefined} */
  #closed;
  /** @type {'off' | 'on' | 'switching'} */
  #glimpse = 'off';

  /**
   * @param {import('./board.cjs').Board} board
   * @param {import('node:worker_threads').MessagePort[]} ports the sampler's
   * @param {(batch: object) => void} send
   */
  constructor(board, [owners, maps], send) {
    this.#board = board;
    this.#send = send;
    this.#sourceMaps = new SourceMaps(maps, (script) => send({ script }));
    this.#session.connectToMainThread();
    this.#session.on('Profiler.consoleProfileFinished', ({ params: { title, profile } }) => {
      if (!title?.startsWith('tuneloop ')) return; // it is the application's own
      /** @type {Owners | undefined} */
      let slice;
      // One that was cut before the session began has owners, but no profile.
      do slice = receiveMessageOnPort(owners)?.message;
      while (slice && slice.title !== title);
      if (!slice) return;
      this.#offset = Math.min(this.#offset, profile.endTime - slice.until);
      const all = parts(profile, slice, this.#offset);
      this.#sent = this.#sent.then(async () => {
        await this.#sourceMaps.fetch(profile.nodes.map((node) => node.callFrame.url));
        for (const part of all) send({ slice: part });
      });
    });
    this.#session.post('Profiler.setSamplingInterval', { interval });
    this.#session.post('Profiler.enable', () => board.announceSession());
  }

  /**
   * A blocked loop cuts no slice, so this takes glimpses of it: short profiles beside
   * the running one. V8 answers while JavaScript runs, but not during a native call.
   * @param {boolean} blocked
   * @param {() => number} clock the loop's
   */
  glimpse(blocked, clock) {
    if (this.#closed) return;
    if (this.#glimpse === 'on') {
      this.#glimpse = 'switching';
      this.#session.post('Profiler.stop', (error, result) => {
        this.#glimpse = 'off';
        if (error || !blocked) return;
        const now = clock();
        const [method, path] = this.#board.holder().split(/ (.*)/);
        const owners = { title: '', until: now, at: [0], owner: [path ? 0 : -1], routes: [{ method, path, status: 0 }] };
        for (const part of parts(result.profile, owners, result.profile.endTime - now)) this.#send({ slice: { ...part, glimpse: true } });
        this.glimpse(blocked, clock);
      });
    } else if (this.#glimpse === 'off' && blocked) {
      this.#glimpse = 'switching';
      this.#session.post('Profiler.start', () => (this.#glimpse = 'on'));
    }
  }

  /** Sends the slices that are on their way, and stops the profiler. */
  close() {
    this.#sourceMaps.close();
    return (this.#closed ??= new Promise((resolve) => this.#session.post('Profiler.disable', resolve)).then(() => {
      this.#session.disconnect();
      return this.#sent;
    }));
  }
}

/**
 * Splits a profile into messages of bounded size, each with the stacks that it needs.
 * @param {Profile} profile
 * @param {Owners} owners
 * @param {number} offset
 */
function* parts({ nodes, samples = [], timeDeltas = [], startTime }, owners, offset) {
  /** @type {Tree} */
  const tree = new Map(nodes.map(({ id, callFrame }) => [id, { callFrame, parent: 0 }]));
  for (const { id, children = [] } of nodes) {
    for (const child of children) /** @type {{ parent: number }} */ (tree.get(child)).parent = id;
  }
  let part = new Part(tree);
  let at = startTime - offset;
  let switched = -1;
  for (const [i, id] of samples.entries()) {
    at += timeDeltas[i];
    while (owners.at[switched + 1] <= at) switched++;
    part.add(Math.max(0, at), id, owners.routes[owners.owner[switched]]);
    if (part.size > maxPart) {
      yield { ...part.slice, until: Math.max(0, at) };
      part = new Part(tree);
    }
  }
  yield { ...part.slice, until: owners.until };
}

/** @typedef {Map<number, { callFrame: import('node:inspector').Runtime.CallFrame, parent: number }>} Tree */

class Part {
  slice = {
    frames: /** @type {object[]} */ ([]),
    stacks: /** @type {{ parent: number, frame: number }[]} */ ([]),
    routes: /** @type {Owners['routes']} */ ([]),
    samples: /** @type {{ at: number, stack: number, route: number }[]} */ ([]),
  };
  size = 0;
  #tree;
  /** @type {Map<string | number, number>} where each frame, stack and route is in its list */
  #indexes = new Map();

  /** @param {Tree} tree */
  constructor(tree) {
    this.#tree = tree;
  }

  /**
   * @param {number} at
   * @param {number} id of a node of the tree
   * @param {Owners['routes'][0] | undefined} owner
   */
  add(at, id, owner) {
    const route = owner ? this.#route(owner) : -1;
    this.slice.samples.push({ at, stack: this.#stack(id), route });
    this.size += entrySize;
  }

  /**
   * @param {number} id
   * @returns {number} -1 for the root
   */
  #stack(id) {
    const node = this.#tree.get(id);
    if (!node?.parent) return -1;
    let index = this.#indexes.get(id);
    if (index === undefined) {
      index = this.slice.stacks.push({ parent: this.#stack(node.parent), frame: this.#frame(node.callFrame) }) - 1;
      this.#indexes.set(id, index);
      this.size += entrySize;
    }
    return index;
  }

  /** @param {import('node:inspector').Runtime.CallFrame} callFrame */
  #frame({ functionName, scriptId, url, lineNumber, columnNumber }) {
    return this.#intern(this.slice.frames, `${scriptId}:${lineNumber}:${columnNumber}:${functionName}`, () => ({
      functionName: functionName.slice(0, maxName),
      scriptId,
      url: url.startsWith('data:') ? 'data:' : url.slice(0, maxUrl), // the rest is the script itself
      lineNumber,
      columnNumber,
      probe: url.includes(probeFolder),
    }));
  }

  /** @param {Owners['routes'][0]} owner */
  #route({ method, path, status }) {
    return this.#intern(this.slice.routes, `${method} ${status} ${path}`, () => ({ method, path, status }));
  }

  /**
   * @template T
   * @param {T[]} list
   * @param {string} key
   * @param {() => T} make
   */
  #intern(list, key, make) {
    let index = this.#indexes.get(key);
    if (index === undefined) {
      index = list.push(make()) - 1;
      this.#indexes.set(key, index);
      this.size += maxUrl;
    }
    return index;
  }
}

module.exports = { Samples };
