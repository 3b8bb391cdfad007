// A timer that is due on a grid, and says how late it ran and what the thread has done.
// It is unreferenced, so it keeps no process alive.
'use strict';

const { clearTimeout, setTimeout } = require('node:timers');

const { ownResource } = require('./asynchook.cjs');
const callbacks = require('./callbacks.cjs');
const { now } = require('./clock.cjs');
const { fact, facts } = require('./facts.cjs');
const { cost, guard, onStop } = require('./guard.cjs');
const { Idle } = require('./idle.cjs');
const { ThreadTimes } = require('./schedstat.cjs');
const { idleTime, timerSlack, turn } = require('./turns.cjs');

const grid = 10; // engine.LagInterval

class Heartbeat {
  #board;
  #budget;
  #thread = new ThreadTimes();
  #onBeat;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  #spent = 0;
  #last = now();
  idle;

  /**
   * @param {import('./board.cjs').Board} board
   * @param {import('./budget.cjs').Budget} budget
   * @param {(at: number, late: number) => void} onBeat
   * @param {number} sampleInterval
   */
  constructor(board, budget, onBeat, sampleInterval) {
    this.idle = new Idle(this.#read(this.#last), sampleInterval);
    this.#board = board;
    this.#budget = budget;
    this.#onBeat = onBeat;
    onStop(() => clearTimeout(this.#timer));
  }

  /** Begins the grid afresh, so that what has just held the loop is not lag. */
  restart() {
    clearTimeout(this.#timer);
    this.#board.due = now() + grid;
    this.#sleep();
  }

  #sleep() {
    turn.due = this.#board.due;
    this.#timer = ownResource(this.#setTimer).unref();
  }

  #setTimer = () => setTimeout(this.#wake, Math.max(1, Math.ceil(this.#board.due - now())));

  #wake = guard(() => {
    const at = now();
    const { due } = this.#board;
    turn.seeLate(at);
    if (at >= due) {
      this.beat(at);
      this.#onBeat(at, at - due);
    }
    this.#sleep();
    const ended = now();
    this.#spent += ended - at;
    callbacks.ownCallbackEnded(ended);
  });

  /**
   * Answers for every instant of the grid up to one.
   * @param {number} at
   */
  beat(at) {
    const due = Math.min(this.#board.due, at);
    const { cpu } = this.#thread;
    const reading = this.#read(at);
    this.idle.update(reading, at - due - timerSlack);
    const own = this.#spent + this.#budget.spent;
    facts.write(fact.beat, '', at, due, reading.counted + this.idle.lost, this.#thread.cpu, this.#thread.waited, own, cost.each);
    this.#board.due = at - ((at - due) % grid) + grid;
    this.#budget.settle(at, at - this.#last, this.#thread.cpu - cpu);
    this.#last = at;
  }

  /** @param {number} at */
  #read(at) {
    this.#thread.read();
    return { at, counted: idleTime(), thread: this.#thread.cpu + this.#thread.waited, callbacks: callbacks.busyTime() };
  }
}

module.exports = { Heartbeat };
