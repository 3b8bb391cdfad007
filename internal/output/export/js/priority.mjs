/** @typedef {'critical' | 'high' | 'normal' | 'low'} Priority */

const priorities = ['critical', 'high', 'normal', 'low'];

/**
 * How far a priority is below critical.
 * @param {Priority} priority
 */
function levelOf(priority) {
  const level = priorities.indexOf(priority);
  if (level < 0) throw new RangeError(`Unknown priority ${String(priority)}; use ${priorities.join(', ')}`);
  return level;
}

export { levelOf, priorities };
