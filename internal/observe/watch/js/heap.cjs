// Measures the main thread's heap, by generation. heap.go is the other end.
'use strict';

const { getHeapSpaceStatistics, getHeapStatistics } = require('node:v8');

// As in Node, the last one counts, and the command line comes after the variable.
const oldSpaceFlag = [...[process.env.NODE_OPTIONS, ...process.execArgv].join(' ').matchAll(/--max[-_]old[-_]space[-_]size=(\d{1,7})\b/g)].pop();

/** Sizes are in bytes. */
function surveyHeap() {
  const { used_heap_size: heap, heap_size_limit: heapLimit } = getHeapStatistics();
  let old = heap;
  let semiSpace = 0;
  for (const space of getHeapSpaceStatistics()) {
    if (space.space_name.startsWith('new_')) old -= space.space_used_size;
    if (space.space_name === 'new_space') semiSpace = space.space_used_size + space.space_available_size;
  }
  return { heap, heapLimit, old: Math.max(0, old), oldLimit: Number(oldSpaceFlag?.[1] ?? 0) * 2 ** 20, semiSpace };
}

module.exports = { surveyHeap };
