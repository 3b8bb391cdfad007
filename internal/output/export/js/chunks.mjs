import { chunkSize, chunkTimeMs } from './settings.mjs';

/**
 * Visits one chunk of items each time it is resumed. It reads the clock between
 * items, so a chunk that goes by time overshoots by up to one.
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T, index: number) => void} visit
 */
function* chunksOf(items, visit) {
  let index = 0;
  let first = 0;
  let start = performance.now();
  for (const item of items) {
    if (index > first && (chunkTimeMs > 0 ? performance.now() - start >= chunkTimeMs : index - first >= chunkSize)) {
      yield;
      first = index;
      start = performance.now();
    }
    visit(item, index++);
  }
}

export { chunksOf };
