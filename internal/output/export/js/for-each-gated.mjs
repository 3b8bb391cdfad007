import { Gate } from './gate.mjs';
import { chunksOfList } from './lists-unseen.mjs';
import { levelOf } from './priority.mjs';
/** @import { Priority } from './priority.mjs' */
import { runChunks } from './run-chunks.mjs';
import { chunkedConcurrency, chunkedLimit } from './settings.mjs';
import { unmarkedLevel } from './unmarked-normal.mjs';
import { pause } from './yield-immediate.mjs';

const chunkedGate = new Gate(chunkedConcurrency, Infinity);

/**
 * Calls visit, which is synchronous, for each item, and pauses between chunks.
 * Beyond chunkedConcurrency, calls wait by priority. Rejects if chunkedLimit
 * calls are waiting or in progress already.
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T, index: number) => void} visit
 * @param {{ priority?: Priority }} [options]
 */
export async function forEachChunked(items, visit, { priority } = {}) {
  const level = priority === undefined ? unmarkedLevel() : levelOf(priority);
  if (chunkedGate.inside + chunkedGate.waiting.size >= chunkedLimit) throw new Error('Task queue is at limit');
  if (!chunkedGate.tryEnter()) {
    await chunkedGate.wait(level);
    await pause(); // or this call's first chunk would run on from another's last
  }
  try {
    await runChunks(chunksOfList(items, visit));
  } finally {
    chunkedGate.leave();
  }
}

export { chunkedGate };
