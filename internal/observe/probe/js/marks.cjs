// Keeps the probe's notes on the application's objects.
'use strict';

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
  return class Marked extends Existing {
    /** @type {T | undefined} */
    #note;

    /** @param {object} object */
    static get(object) {
      return #note in object ? object.#note : undefined;
    }

    /**
     * @param {object} object
     * @param {T | undefined} note
     */
    static set(object, note) {
      if (#note in object) object.#note = note;
      else if (Object.isExtensible(object)) new Marked(object).#note = note;
    }
  };
}

module.exports = { newMark };
