import { chunksPerTurn } from './settings.mjs';
import { pause } from './yield-immediate.mjs';

/** @type {Array<(value?: unknown) => void>} */
const parked = [];
let chunksThisTurn = 0;

/** Gives the turn's chunks first to the callers that went without. */
function newTurn() {
  const woken = parked.splice(0, chunksPerTurn);
  chunksThisTurn = woken.length;
  if (chunksThisTurn > 0) setImmediate(newTurn);
  for (const wake of woken) wake();
}

/**
 * All callers together run at most chunksPerTurn chunks in a turn of the loop.
 * @param {Iterator<void>} chunks
 */
async function runChunks(chunks) {
  for (;;) {
    if (chunksPerTurn < Infinity) {
      if (chunksThisTurn === 0) setImmediate(newTurn);
      if (chunksThisTurn < chunksPerTurn) chunksThisTurn++;
      else await new Promise((wake) => parked.push(wake));
    }
    if (chunks.next().done) return;
    await pause();
  }
}

export { runChunks };
