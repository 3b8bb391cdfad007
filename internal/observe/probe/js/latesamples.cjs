// Samples the loop of a process that was already running, from the sentinel.
'use strict';

const { readFileSync } = require('node:fs');

const { Recording, request } = require('./interrupts.cjs');

const sliceLength = 500;
const glimpseLength = 125;
/** A heartbeat that is this late shows that the loop is held, though its thread may be asleep in a call. */
const held = 5;

/** Only Linux tells, and elsewhere it is woken to be asked. */
function mayBeRunning() {
  try {
    const status = readFileSync('/proc/self/stat', 'latin1');
    return status[status.lastIndexOf(')') + 2] !== 'S';
  } catch {
    return true;
  }
}

class LateSamples {
  #timer;
  #isAsking = false;

  /**
   * @param {import('node:inspector').Session} session on the main thread
   * @param {{ now(): number, due(): number, interval: number }} clock
   * @param {(profile: import('node:inspector').Profiler.Profile, isGlimpse: boolean) => void} onProfile
   */
  constructor(session, { now, due, interval }, onProfile) {
    let sliceAt = now();
    let glimpseAt = sliceAt;
    let slice = new Recording(sliceAt, interval);
    let glimpse = new Recording(sliceAt, interval);
    /** @type {(asked: number, answer: unknown) => void} */
    const add = (asked, answer) => {
      const at = now();
      const isBlocked = at - due() > glimpseLength;
      slice.add(asked, at, answer);
      glimpse.add(asked, at, answer);
      if (at - glimpseAt >= glimpseLength) {
        if (isBlocked) onProfile(glimpse.profile, true);
        glimpse = new Recording((glimpseAt = at), interval);
      }
      if (at - sliceAt >= sliceLength && !isBlocked) {
        onProfile(slice.profile, false);
        slice = new Recording((sliceAt = at), interval);
      }
    };
    // It is no multiple of the heartbeat's, or it would always or never meet that.
    this.#timer = setInterval(() => {
      const asked = now();
      if (this.#isAsking) return;
      if (asked - due() < held && !mayBeRunning()) {
        add(asked, undefined);
        return;
      }
      this.#isAsking = true;
      session.post('Runtime.evaluate', request, (_error, /** @type {any} */ answer) => {
        this.#isAsking = false;
        add(asked, answer?.result?.value);
      });
    }, interval - 1);
  }

  close() {
    clearInterval(this.#timer);
  }
}

module.exports = { LateSamples };
