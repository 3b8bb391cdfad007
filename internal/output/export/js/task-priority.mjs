import { levelOf } from './priority.mjs';
/** @import { Priority } from './priority.mjs' */
import { unmarkedLevel } from './unmarked-normal.mjs';

const queueOptions = Symbol.for('Piscina.queueOptions');
const movedValue = Symbol.for('Piscina.valueOf');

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
  const mark = { [queueOptions]: { level: levelOf(priority) } };
  // Piscina queues the value inside a moved task, which a getter may make afresh each time.
  const value = Object(task)[movedValue];
  if (Object(value) === value) Reflect.defineProperty(task, movedValue, { value: Object.assign(value, mark), configurable: true });
  return Object.assign(task, mark);
}

/**
 * @param {any} task a task, or Piscina's record of one
 * @returns {number}
 */
function levelOfTask(task) {
  const mark = task?.[queueOptions] ?? task?.[movedValue]?.[queueOptions];
  return mark?.level ?? unmarkedLevel();
}

export { levelOfTask, movedValue };
