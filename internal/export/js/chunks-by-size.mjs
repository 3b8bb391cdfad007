import { chunkSize } from './settings.mjs';

/**
 * Visits chunkSize items each time it is resumed.
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T, index: number) => void} visit
 */
function* chunksOf(items, visit) {
  let index = 0;
  for (const item of items) {
    if (index > 0 && index % chunkSize === 0) yield;
    visit(item, index++);
  }
}

export { chunksOf };
