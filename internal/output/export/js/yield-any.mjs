import { yieldBy } from './settings.mjs';

/** @type {Record<string, (resume: () => void) => void>} only the first two let timers and I/O run */
const yields = {
  immediate: (resume) => setImmediate(resume),
  timeout: (resume) => setTimeout(resume, 0),
  microtask: (resume) => resume(),
  nexttick: (resume) => process.nextTick(resume),
};

/** @returns {Promise<void>} */
function pause() {
  return new Promise(yields[yieldBy]);
}

export { pause };
