import { levelOf } from './priority.mjs';
/** @import { Priority } from './priority.mjs' */
import { lagIntervalMs, shedLagMs, taskLevels } from './settings.mjs';
import { unmarkedLevel } from './unmarked-normal.mjs';

const lastSecond = new Float64Array(1000 / lagIntervalMs);
let meanLagMs = 0;
let samplingLag = false;

/**
 * Records how late the loop is for each instant of a fixed grid, so a long block
 * gives a sample for each instant that it covered. monitorEventLoopDelay would
 * count it once.
 * @param {number} origin the time of instant 0
 * @param {number} next the first instant without a sample
 */
function sampleLag(origin, next) {
  const now = performance.now() - origin;
  const end = Math.floor(now / lagIntervalMs) + 1;
  for (let instant = Math.max(next, end - lastSecond.length); instant < end; instant++) {
    lastSecond[instant % lastSecond.length] = now - instant * lagIntervalMs;
  }
  meanLagMs = lastSecond.reduce((sum, lag) => sum + lag) / lastSecond.length;
  setTimeout(sampleLag, Math.ceil(end * lagIntervalMs - now), origin, end).unref();
}

/** The grid begins once the loop turns, so that loading the program is not lag. */
function sampleLagIfNeeded() {
  if (samplingLag || shedLagMs === Infinity) return;
  samplingLag = true;
  setTimeout(() => sampleLag(performance.now(), 0), 0).unref();
}

sampleLagIfNeeded();

const shedding = () => meanLagMs > shedLagMs;

/**
 * @param {string} task
 * @param {Priority} [priority]
 */
function sheds(task, priority) {
  const level = priority === undefined ? taskLevels.get(task) : levelOf(priority);
  return shedding() && (level ?? unmarkedLevel()) !== levelOf('critical');
}

export { sampleLagIfNeeded, shedding, sheds };
