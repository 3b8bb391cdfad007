import { levelOf } from './priority.mjs';
/** @import { Priority } from './priority.mjs' */

const queueOptions = Symbol.for('Piscina.queueOptions');

/**
 * Marks a task with a priority, and returns it. The worker does not see the
 * mark, and a task without one is normal.
 *
 *     await pool.run(withPriority({ userId }, 'high'));
 *
 * @template {object} T
 * @param {T} task
 * @param {Priority} [priority]
 * @returns {T}
 */
export function withPriority(task, priority = 'normal') {
  if (Object(task) !== task) throw new TypeError('Only an object can carry a priority; wrap the task in one');
  return Object.assign(task, { [queueOptions]: { level: levelOf(priority) } });
}

/**
 * @param {any} task a task, or Piscina's record of one
 * @returns {number}
 */
function levelOfTask(task) {
  return task?.[queueOptions]?.level ?? levelOf('normal');
}

export { levelOfTask };
