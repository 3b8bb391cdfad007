// A ring of facts, in memory that the loop writes and the sentinel reads. So reporting
// costs the loop a few stores, and what it did up to a block is known during the block.
'use strict';

/** A fact is its kind and seven numbers, then any text. The kind's cell has the text's length too. */
const factCells = 8;
const cellBytes = 8;
const lengthUnit = 256;
const maxText = 1200;

const head = 0; // where the next fact goes
const tail = 1; // where the first that is unread begins
const end = 2; // where the facts stop, while the head is behind the tail
const lost = 3; // how many found the ring full
const headerBytes = 4 * Int32Array.BYTES_PER_ELEMENT;

/** Where the processor does, no atomic store is needed. That would wait for the fact to reach the cache, which takes longer than all the rest. */
const keepsStoresInOrder = process.arch === 'x64';

class Ring {
  #header;
  #cells;
  #characters;

  /** @param {SharedArrayBuffer} memory from Ring.allocate */
  constructor(memory) {
    this.memory = memory;
    this.#header = new Int32Array(memory, 0, 4);
    this.#cells = new Float64Array(memory, headerBytes);
    this.#characters = new Uint16Array(memory, headerBytes);
  }

  /** @param {number} facts how many may be unread at once */
  static allocate(facts) {
    return new SharedArrayBuffer(headerBytes + facts * factCells * cellBytes);
  }

  get lost() {
    return Atomics.load(this.#header, lost);
  }

  /**
   * Runs on the loop. A fact that finds no room is counted as lost.
   * @param {number} kind
   * @param {string} text
   */
  write(kind, text, a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0) {
    const length = Math.min(text.length, maxText);
    const size = factCells + ((length + 3) >> 2);
    const at = this.#reserve(size);
    if (at < 0) {
      Atomics.add(this.#header, lost, 1);
      return;
    }
    const cells = this.#cells;
    cells[at] = kind + lengthUnit * length;
    cells[at + 1] = a;
    cells[at + 2] = b;
    cells[at + 3] = c;
    cells[at + 4] = d;
    cells[at + 5] = e;
    cells[at + 6] = f;
    cells[at + 7] = g;
    const characters = this.#characters;
    const first = (at + factCells) * 4;
    for (let i = 0; i < length; i++) characters[first + i] = text.charCodeAt(i);
    if (keepsStoresInOrder) this.#header[head] = at + size;
    else Atomics.store(this.#header, head, at + size);
  }

  /**
   * Returns where that many cells are free, or -1. The head never catches up with the tail.
   * @param {number} size
   */
  #reserve(size) {
    const at = this.#header[head];
    const unread = this.#header[tail];
    if (at < unread) return at + size < unread ? at : -1;
    if (at + size <= this.#cells.length) return at;
    if (size >= unread) return -1;
    this.#header[end] = at;
    return 0;
  }

  /** Runs on the sentinel. It takes the facts that are unread, as base64. */
  take() {
    const from = this.#header[tail];
    const to = Atomics.load(this.#header, head);
    const bytes = from <= to ? this.#bytes(from, to) : Buffer.concat([this.#bytes(from, this.#header[end]), this.#bytes(0, to)]);
    const text = bytes.toString('base64');
    Atomics.store(this.#header, tail, to);
    return text;
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  #bytes(from, to) {
    return Buffer.from(this.memory, headerBytes + from * cellBytes, (to - from) * cellBytes);
  }
}

module.exports = { Ring };
