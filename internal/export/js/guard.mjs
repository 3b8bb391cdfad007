import { Gate } from './gate.mjs';
import { queueLimit, retries, runTimeoutMs, tasksInFlight, timeoutMs } from './settings.mjs';
import { levelOfTask } from './task-priority.mjs';

/** @typedef {{ name?: string, filename?: string, transferList?: any, signal?: AbortSignal }} RunOptions */

/**
 * Returns a function to call instead of pool.run, which adds the timeouts and
 * retries. Make one for each pool. It does its own queueing, because a task
 * with a signal escapes Piscina's maxQueue and taskQueue.
 *
 * A task that runs out of time rejects with a TimeoutError, and loses its worker
 * if it has one. It is not retried; nor is a task with a transferList, whose
 * data is gone.
 *
 * @template Task, Result
 * @param {{ run(task: Task, options?: RunOptions): Promise<Result> }} pool
 * @returns {(task: Task, options?: RunOptions) => Promise<Result>}
 */
export function guard(pool) {
  const gate = new Gate(tasksInFlight, queueLimit);

  return async function run(task, options = {}) {
    options.signal?.throwIfAborted();
    const level = levelOfTask(task);
    const controller = new AbortController();
    const { signal } = controller;
    // Piscina gives a task with a signal a worker to itself, so pass one only if it can fire.
    const abortable = options.signal || Math.min(timeoutMs, runTimeoutMs) < Infinity;
    const forwardAbort = () => controller.abort(options.signal?.reason);
    options.signal?.addEventListener('abort', forwardAbort);
    const timer = abortAfter(controller, timeoutMs, 'of arriving');
    try {
      for (let attempt = 0; ; attempt++) {
        if (!gate.tryEnter()) await gate.wait(level, signal);
        const runTimer = abortAfter(controller, runTimeoutMs, 'of starting');
        try {
          return await pool.run(task, abortable ? { ...options, signal } : options);
        } catch (error) {
          signal.throwIfAborted();
          if (attempt >= retries || options.transferList?.length) throw error;
        } finally {
          clearTimeout(runTimer);
          gate.leave();
        }
      }
    } finally {
      clearTimeout(timer);
      options.signal?.removeEventListener('abort', forwardAbort);
    }
  };
}

/**
 * @param {AbortController} controller
 * @param {number} ms
 * @param {string} since
 */
function abortAfter(controller, ms, since) {
  if (ms === Infinity) return undefined;
  const abort = () => controller.abort(new DOMException(`Task did not finish within ${ms} ms ${since}`, 'TimeoutError'));
  return setTimeout(abort, ms);
}
