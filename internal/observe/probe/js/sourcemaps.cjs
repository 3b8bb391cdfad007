// A loader such as tsx compiles a file in memory, so only Node has its source map.
// The sentinel asks the loop for those. tuneloop reads all others from the disk.
'use strict';

const { once } = require('node:events');
const { findSourceMap } = require('node:module');

const compiledInMemory = /^(?!node:).*\.([cm]?ts|[jt]sx)(\?.*)?$/; // as in sources.go
const maxMapLength = 1 << 19;
const maxScripts = 10_000;

/**
 * @typedef {object} Script
 * @property {string} url
 * @property {string} [map] its source map, as JSON
 * @property {boolean} [verbatim] Node has only blanked its types, so it needs none
 */

/** @type {import('node:worker_threads').MessagePort | undefined} */
let toSentinel;
/** @type {Set<string>} */
const told = new Set();

/**
 * Runs on the loop, for a script that may never be sampled.
 * @param {string} url
 */
function tellSourceMap(url) {
  if (told.has(url) || told.size === maxScripts || !compiledInMemory.test(url)) return;
  told.add(url);
  toSentinel?.postMessage([describe(url)]);
}

/**
 * Runs on the loop.
 * @param {import('node:worker_threads').MessagePort} port
 */
function serveSourceMaps(port) {
  toSentinel = port;
  port.on('message', (/** @type {string[]} */ urls) => port.postMessage(urls.map(describe))).unref();
}

/**
 * @param {string} url
 * @returns {Script}
 */
function describe(url) {
  try {
    const payload = findSourceMap(url)?.payload;
    if (!payload) return { url, verbatim: 'typescript' in process.features && !!process.features.typescript && !require.extensions['.ts'] };
    const map = JSON.stringify({ ...payload, sourcesContent: undefined });
    return map.length <= maxMapLength ? { url, map } : { url };
  } catch {
    return { url }; // its map is malformed
  }
}

/** Runs on the sentinel. */
class SourceMaps {
  #port;
  /** @type {Set<string>} */
  #asked = new Set();
  #closing = new AbortController();

  /**
   * @param {import('node:worker_threads').MessagePort} port
   * @param {(script: Script) => void} found
   */
  constructor(port, found) {
    this.#port = port.on('message', (/** @type {Script[]} */ scripts) => scripts.forEach((script) => found(script)));
  }

  /**
   * Asks for the maps of scripts not met before, and waits for the loop to answer.
   * @param {string[]} urls
   */
  async fetch(urls) {
    const wanted = [...new Set(urls)].filter((url) => !this.#asked.has(url) && compiledInMemory.test(url));
    if (wanted.length === 0 || this.#asked.size >= maxScripts) return;
    for (const url of wanted) this.#asked.add(url);
    this.#port.postMessage(wanted);
    await once(this.#port, 'message', { signal: this.#closing.signal }).catch(() => {});
  }

  /** Stops waiting for a loop that is ending. */
  close() {
    this.#closing.abort();
  }
}

module.exports = { SourceMaps, serveSourceMaps, tellSourceMap };
