import { priorities } from './priority.mjs';
import { agingMs } from './settings.mjs';

/**
 * First in, first out within each priority. An item rises one priority for each
 * agingMs that it has waited, and among equals the longest wait wins.
 * @template {object} T
 */
class PriorityQueue {
  /** @type {T[][]} */
  #lines = priorities.map(() => []);
  /** @type {WeakMap<T, { level: number, since: number, ticket: number }>} */
  #places = new WeakMap();
  #tickets = 0;
  #peak = 0;
  #levelOf;

  /** @param {(item: T) => number} levelOf */
  constructor(levelOf) {
    this.#levelOf = levelOf;
  }

  get size() {
    return this.#lines.reduce((size, line) => size + line.length, 0);
  }

  /** @param {T} item */
  push(item) {
    this.#lines[this.#placeOf(item).level].push(item);
    this.#peak = Math.max(this.#peak, this.size);
  }

  /**
   * Puts back an item that was just shifted, with the wait it has built up.
   * @param {T} item
   */
  unshift(item) {
    this.#lines[this.#placeOf(item).level].unshift(item);
  }

  /** @returns {T | null} */
  shift() {
    const now = performance.now();
    let best;
    for (const line of this.#lines) {
      if (line.length === 0) continue;
      const { level, since, ticket } = this.#placeOf(line[0]);
      const rank = Math.max(0, level - Math.floor((now - since) / agingMs));
      if (!best || rank < best.rank || (rank === best.rank && ticket < best.ticket)) {
        best = { line, rank, ticket };
      }
    }
    return best?.line.shift() ?? null;
  }

  /** @param {T} item */
  remove(item) {
    const line = this.#lines[this.#placeOf(item).level];
    const index = line.indexOf(item);
    if (index >= 0) line.splice(index, 1);
  }

  /** How many wait at each priority, the longest wait of each in microseconds, and the most there have been. */
  census() {
    const waited = (/** @type {T} */ item) => Math.round((performance.now() - this.#placeOf(item).since) * 1000);
    const oldest = this.#lines.map((line) => (line.length > 0 ? waited(line[0]) : 0));
    return { waiting: this.#lines.map((line) => line.length), oldest, peak: this.#peak };
  }

  /** @param {T} item */
  #placeOf(item) {
    let place = this.#places.get(item);
    if (!place) {
      place = { level: this.#levelOf(item), since: performance.now(), ticket: this.#tickets++ };
      this.#places.set(item, place);
    }
    return place;
  }
}

export { PriorityQueue };
