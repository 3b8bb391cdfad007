import { levelOf, priorities } from './priority.mjs';

/** Each priority's weight. Until tuneloop watch changes these, unmarked work is normal. */
const priorityMix = priorities.map((priority) => Number(priority === 'normal'));

/** Draws a level for work that has no priority of its own. */
function unmarkedLevel() {
  let draw = Math.random() * priorityMix.reduce((sum, weight) => sum + weight);
  for (let level = 0; level < priorityMix.length; level++) {
    draw -= priorityMix[level];
    if (draw < 0) return level;
  }
  return levelOf('normal');
}

export { priorityMix, unmarkedLevel };
