import { taskCaps } from './settings.mjs';
import { sheds } from './shed-by-lag.mjs';

const maxTasks = 500; // names past these are not remembered

/** @type {Map<string, { cap: number, inFlight: number, used: boolean }>} */
const taskLoads = new Map(Array.from(taskCaps, ([task, cap]) => [task, { cap, inFlight: 0, used: false }]));

/**
 * Calls handle, which does all of a request's work, unless the request is shed or
 * its task is at its cap. Then it rejects, with statusCode 503. A name that is
 * not in taskCaps has no cap.
 *
 *     const page = await admit('page', () => render(request));
 *
 * @template Result
 * @param {string} task its name in the scenario
 * @param {() => Result} handle
 * @param {{ priority?: 'critical' | 'high' | 'normal' | 'low' }} [options] in place of the task's own priority
 * @returns {Promise<Awaited<Result>>}
 */
export async function admit(task, handle, { priority } = {}) {
  const load = taskLoads.get(task) ?? { cap: Infinity, inFlight: 0, used: false };
  if (!load.used && taskLoads.size < maxTasks) taskLoads.set(task, load);
  load.used = true;
  if (sheds(task, priority)) throw refusal('ERR_SHED', 'Event-loop lag is too high');
  if (load.inFlight >= load.cap) throw refusal('ERR_TASK_CAP', `Too many requests of ${task} at once`);
  load.inFlight++;
  try {
    return await handle();
  } finally {
    load.inFlight--;
  }
}

/**
 * @param {string} code
 * @param {string} message
 */
function refusal(code, message) {
  return Object.assign(new Error(message), { code, statusCode: 503 });
}

export { taskLoads };
