import { pause } from './yield-immediate.mjs';

/** @param {Iterator<void>} chunks */
async function runChunks(chunks) {
  while (!chunks.next().done) await pause();
}

export { runChunks };
