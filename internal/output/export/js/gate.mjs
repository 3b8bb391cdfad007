import { PriorityQueue } from './priority-queue.mjs';

/** Lets a number of callers in at once. The rest wait by priority, up to a limit. */
class Gate {
  /** @type {PriorityQueue<{ level: number, admit: () => void }>} */
  waiting = new PriorityQueue((waiter) => waiter.level);
  inside = 0;
  used = false;

  /**
   * @param {number} places
   * @param {number} waitingLimit
   */
  constructor(places, waitingLimit) {
    this.places = places;
    this.waitingLimit = waitingLimit;
  }

  /** Takes a place, if one is free. */
  tryEnter() {
    this.used = true;
    if (this.inside >= this.places) return false;
    this.inside++;
    return true;
  }

  /**
   * Waits for a place, and takes it.
   * @param {number} level
   * @param {AbortSignal} [signal]
   * @returns {Promise<void>}
   */
  wait(level, signal) {
    return new Promise((resolve, reject) => {
      if (this.waiting.size >= this.waitingLimit) throw new Error('Task queue is at limit');
      const giveUp = () => {
        this.waiting.remove(waiter);
        reject(signal?.reason);
      };
      const admit = () => {
        signal?.removeEventListener('abort', giveUp);
        resolve();
      };
      const waiter = { level, admit };
      signal?.addEventListener('abort', giveUp, { once: true });
      this.waiting.push(waiter);
    });
  }

  leave() {
    this.inside--;
    this.fill();
  }

  /** Gives the free places to those who wait. */
  fill() {
    while (this.waiting.size > 0 && this.tryEnter()) this.waiting.shift()?.admit();
  }
}

export { Gate };
