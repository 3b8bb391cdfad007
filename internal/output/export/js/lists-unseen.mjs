import { chunksOf } from './chunks.mjs';

const chunksOfList = chunksOf;

export { chunksOfList };
