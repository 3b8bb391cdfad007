// Measures the main thread's heap, by generation, and reports its collections. heap.go is the other end.
'use strict';

const { totalmem } = require('node:os');
const { PerformanceObserver, constants } = require('node:perf_hooks');
const { getHeapSpaceStatistics, getHeapStatistics } = require('node:v8');

const { fact, facts } = require('./facts.cjs');
const { guard, onStop } = require('./guard.cjs');

const usualLibuv = 4; // threads
const options = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ').replaceAll('_', '-');

/**
 * As in Node, the last one counts, and the command line comes after the variable.
 * @param {string} name
 */
const flag = (name) => Number([...options.matchAll(new RegExp(`--${name}[= ]([\\d.]{1,9})`, 'g'))].pop()?.[1] ?? 0);

/** The limit that a flag gives the old generation, in bytes, or 0. */
function flaggedLimit() {
  const memory = Math.min(totalmem(), process.constrainedMemory?.() || Infinity);
  return Math.floor((flag('max-old-space-size-percentage') / 100) * (memory / 2 ** 20) || flag('max-old-space-size')) * 2 ** 20;
}

const oldLimit = flaggedLimit();

function generations() {
  let old = 0;
  let semiSpace = 0;
  for (const space of getHeapSpaceStatistics()) {
    if (!space.space_name.startsWith('new_')) old += space.space_used_size;
    if (space.space_name === 'new_space') semiSpace = space.space_used_size + space.space_available_size;
  }
  return { old, semiSpace };
}

/** Sizes are in bytes. */
function survey() {
  const { used_heap_size: heap, heap_size_limit: heapLimit, total_physical_size: committed, external_memory: external } = getHeapStatistics();
  const libuv = Math.min(Math.max(parseInt(process.env.UV_THREADPOOL_SIZE ?? '', 10) || usualLibuv, 1), 1024);
  return { libuv, heap, heapLimit, committed, external, oldLimit, ...generations() };
}

/**
 * Node delivers these within a turn of the loop, so the old generation is still about what the last left of it.
 * @param {import('node:perf_hooks').PerformanceEntry[]} entries
 */
function report(entries) {
  const kindOf = (/** @type {any} */ entry) => entry.detail.kind;
  const lastMajor = entries.findLast((entry) => kindOf(entry) === constants.NODE_PERFORMANCE_GC_MAJOR);
  for (const entry of entries) {
    const isMajor = kindOf(entry) === constants.NODE_PERFORMANCE_GC_MAJOR;
    if (isMajor || kindOf(entry) === constants.NODE_PERFORMANCE_GC_MINOR) {
      facts.write(fact.paused, '', entry.startTime + entry.duration, entry.startTime, isMajor ? 1 : 0, entry === lastMajor ? generations().old : 0);
    }
  }
}

const observer = new PerformanceObserver(guard((list) => report(list.getEntries())));

/** Reports the collections that Node has yet to deliver. */
const reportPauses = () => report(observer.takeRecords());

function start() {
  observer.observe({ entryTypes: ['gc'] });
  onStop(() => observer.disconnect());
}

module.exports = { reportPauses, start, survey };
