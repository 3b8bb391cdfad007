/** @type {(task: string, priority?: string) => boolean} */
const sheds = () => false; // the scenario has no loop.shed_lag

export { sheds };
