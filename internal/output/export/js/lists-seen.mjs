import { chunksOf } from './chunks.mjs';

/**
 * Only the probe of tuneloop watch --profile defines this, to learn which of a request's
 * time is in chunks. The function that it returns takes how many items there were.
 * @type {(() => (items: number) => void) | undefined}
 */
const beginList = Reflect.get(globalThis, Symbol.for('tuneloop.list'));

/** @type {typeof chunksOf} */
function* chunksOfSeenList(items, visit) {
  const end = beginList?.();
  let visited = 0;
  yield* chunksOf(items, (item, index) => {
    visited++;
    visit(item, index);
  });
  end?.(visited);
}

const chunksOfList = beginList ? chunksOfSeenList : chunksOf;

export { chunksOfList };
