// Measures the main thread's heap, by generation, and reports its collections. heap.go is the other end.
'use strict';

const { PerformanceObserver, constants } = require('node:perf_hooks');
const { getHeapSpaceStatistics, getHeapStatistics } = require('node:v8');

const { fact, facts } = require('./facts.cjs');
const { guard, onStop } = require('./guard.cjs');

// As in Node, the last one counts, and the command line comes after the variable.
const oldSpaceFlag = [...[process.env.NODE_OPTIONS, ...process.execArgv].join(' ').matchAll(/--max[-_]old[-_]space[-_]size=(\d{1,7})\b/g)].pop();

const usualLibuv = 4; // threads

/** Sizes are in bytes. */
function survey() {
  const { used_heap_size: heap, heap_size_limit: heapLimit } = getHeapStatistics();
  let old = heap;
  let semiSpace = 0;
  for (const space of getHeapSpaceStatistics()) {
    if (space.space_name.startsWith('new_')) old -= space.space_used_size;
    if (space.space_name === 'new_space') semiSpace = space.space_used_size + space.space_available_size;
  }
  const libuv = Math.min(Math.max(parseInt(process.env.UV_THREADPOOL_SIZE ?? '', 10) || usualLibuv, 1), 1024);
  return { libuv, heap, heapLimit, old: Math.max(0, old), oldLimit: Number(oldSpaceFlag?.[1] ?? 0) * 2 ** 20, semiSpace };
}

/** @param {import('node:perf_hooks').PerformanceEntry[]} entries */
function report(entries) {
  for (const entry of entries) {
    const { kind } = /** @type {any} */ (entry).detail;
    const isMajor = kind === constants.NODE_PERFORMANCE_GC_MAJOR;
    if (isMajor || kind === constants.NODE_PERFORMANCE_GC_MINOR) {
      facts.write(fact.paused, '', entry.startTime + entry.duration, entry.startTime, isMajor ? 1 : 0);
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
