import { levelOf } from './priority.mjs';

/** The level of work that has no priority of its own. */
const unmarkedLevel = () => levelOf('normal');

export { unmarkedLevel };
