// Keeps the probe's notes on the application's objects.
'use strict';

const kept = require('./kept.cjs');

let made = 0;

/** Makes a subclass put its fields on an object that already exists. */
class Existing {
  /** @param {object} object */
  constructor(object) {
    return object;
  }
}

/**
 * Makes a place for one note on any object. It is a private field, since a symbol would
 * show wherever the application logs the object, and a WeakMap is much slower.
 * @template T
 * @returns {{ get(object: object): T | undefined, set(object: object, note: T | undefined): void }}
 */
function newMark() {
  return (kept.marks[made++] ??= class Marked extends Existing {
    /** @type {T | undefined} */
    #note;
    /** No field can be taken off again, so a note from an earlier attachment is ignored. */
    #generation = 0;

    /** @param {object} object */
    static get(object) {
      return #note in object && object.#generation === kept.generation ? object.#note : undefined;
    }

    /**
     * @param {object} object
     * @param {T | undefined} note
     */
    static set(object, note) {
      if (!(#note in object) && !Object.isExtensible(object)) return;
      const marked = #note in object ? object : new Marked(object);
      marked.#note = note;
      marked.#generation = kept.generation;
    }
  });
}

module.exports = { newMark };
