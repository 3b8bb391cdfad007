import { chunksOf } from './chunks.mjs';
import { runChunks } from './run-chunks.mjs';
import { chunkedLimit } from './settings.mjs';

let chunkedInProgress = 0;

/**
 * Calls visit, which is synchronous, for each item, and pauses between chunks.
 * Rejects if chunkedLimit calls are in progress already.
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T, index: number) => void} visit
 */
export async function forEachChunked(items, visit) {
  if (chunkedInProgress >= chunkedLimit) throw new Error('Task queue is at limit');
  chunkedInProgress++;
  try {
    await runChunks(chunksOf(items, visit));
  } finally {
    chunkedInProgress--;
  }
}
