import { PriorityQueue } from './priority-queue.mjs';
import { levelOfTask } from './task-priority.mjs';

/** @param {{ filename?: string }} task Piscina's record of one */
const isErrand = (task) => task.filename === 'node:process';

/** The queue of a watched pool. Tasks that start or end a worker go before all others. */
class PoolQueue {
  /** @type {PriorityQueue<object>} */
  tasks = new PriorityQueue(levelOfTask);
  /** @type {object[]} */
  errands = [];

  get size() {
    return this.errands.length + this.tasks.size;
  }

  /** @param {object} task */
  push(task) {
    (isErrand(task) ? this.errands : this.tasks).push(task);
  }

  /** @param {object} task */
  unshift(task) {
    (isErrand(task) ? this.errands : this.tasks).unshift(task);
  }

  shift() {
    return this.errands.shift() ?? this.tasks.shift();
  }

  /** @param {object} task */
  remove(task) {
    if (isErrand(task)) this.errands = this.errands.filter((errand) => errand !== task);
    else this.tasks.remove(task);
  }
}

export { PoolQueue };
