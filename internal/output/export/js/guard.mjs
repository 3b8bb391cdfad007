import { Gate } from './gate.mjs';
import { queueLimit, retries, runTimeoutMs, tasksInFlight, timeoutMs } from './settings.mjs';
import { levelOfTask, movedValue } from './task-priority.mjs';
import { Readiness, revive } from './workers.mjs';
/** @import { AbortEmitter, Pool, RunOptions } from './workers.mjs' */

/** @type {WeakMap<object, Gate>} */
const poolGates = new WeakMap();

/** @param {object} pool */
function gateOf(pool) {
  const gate = poolGates.get(pool) ?? new Gate(tasksInFlight, queueLimit);
  poolGates.set(pool, gate);
  return gate;
}

/**
 * Returns a function to call instead of pool.run, which adds the timeouts and
 * retries, and outlives the pool's last worker. Make one for each pool. It does
 * its own queueing, because a task with a signal escapes Piscina's maxQueue and
 * taskQueue.
 *
 * A task that runs out of time rejects with a TimeoutError, and loses its worker
 * if it has one. It is not retried; nor is a task that was moved or has a
 * transferList, whose data is gone.
 *
 * @template Task, Result
 * @param {{ run(task: Task, options?: RunOptions): Promise<Result> } & Omit<Pool, 'run'>} pool
 * @returns {(task: Task, options?: RunOptions) => Promise<Result>}
 */
export function guard(pool) {
  const gate = gateOf(pool);
  const readiness = runTimeoutMs < Infinity ? new Readiness(pool) : undefined;

  return async function run(task, options = {}) {
    const level = levelOfTask(task);
    const controller = new AbortController();
    const { signal } = controller;
    // Piscina gives a task with a signal a worker to itself, so pass one only if it can fire.
    const abortable = options.signal || Math.min(timeoutMs, runTimeoutMs) < Infinity;
    const transfers = options.transferList?.length || movedValue in Object(task);
    const stopForwarding = options.signal && forwardAbort(options.signal, controller);
    const timer = abortAfter(controller, timeoutMs, 'of arriving');
    try {
      for (let attempt = 0; ; attempt++) {
        signal.throwIfAborted();
        if (!gate.tryEnter()) await gate.wait(level, signal);
        let runTimer;
        try {
          while (readiness && !readiness.ready) await readiness.wait(signal);
          const result = pool.run(task, abortable ? { ...options, signal } : options);
          runTimer = abortAfter(controller, runTimeoutMs, 'of starting');
          return await result;
        } catch (error) {
          revive(pool);
          signal.throwIfAborted();
          if (attempt >= retries || transfers) throw error;
        } finally {
          clearTimeout(runTimer);
          gate.leave();
        }
      }
    } finally {
      clearTimeout(timer);
      stopForwarding?.();
    }
  };
}

/**
 * Passes on an abort from either kind of signal that Piscina takes.
 * @param {(AbortSignal | AbortEmitter) & { aborted?: boolean, reason?: unknown }} signal
 * @param {AbortController} controller
 * @returns {() => void} a function that stops listening
 */
function forwardAbort(signal, controller) {
  const abort = () => controller.abort(signal.reason);
  if (signal.aborted) abort();
  if ('addEventListener' in signal) {
    signal.addEventListener('abort', abort);
    return () => signal.removeEventListener('abort', abort);
  }
  signal.once('abort', abort);
  return () => signal.off('abort', abort);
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

export { gateOf };
