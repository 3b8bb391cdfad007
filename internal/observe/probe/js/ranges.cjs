// The settings that may be changed in a running process, by their keys in a scenario.
// Nothing else reaches the application. Durations are in milliseconds.
'use strict';

const knobs = require('./knobs.cjs');

/**
 * @param {string} key
 * @returns {{ allows: (value: unknown) => boolean, allowed: string, most?: number } | undefined}
 */
function rangeOf(key) {
  const knob = knobs.find(({ pattern }) => pattern.test(key));
  if (!knob) return undefined;
  const { words, isWhole, least = 0, most = 0 } = knob;
  if (words) return { allows: (value) => words.includes(/** @type {string} */ (value)), allowed: `one of ${words.join(', ')}` };
  return {
    allows: (value) => typeof value === 'number' && value >= least && value <= most && (!isWhole || Number.isInteger(value)),
    allowed: `a ${isWhole ? 'whole number' : 'number'} from ${least} to ${most}`,
    most,
  };
}

module.exports = { rangeOf };
