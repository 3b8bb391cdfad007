import { chunkTimeMs } from './settings.mjs';

/**
 * Visits items for chunkTimeMs each time it is resumed. It reads the clock
 * between items, so a chunk overshoots by up to one.
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T, index: number) => void} visit
 */
function* chunksOf(items, visit) {
  let index = 0;
  let start = performance.now();
  for (const item of items) {
    if (index > 0 && performance.now() - start >= chunkTimeMs) {
      yield;
      start = performance.now();
    }
    visit(item, index++);
  }
}

export { chunksOf };
