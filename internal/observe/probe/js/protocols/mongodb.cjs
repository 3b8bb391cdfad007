// MongoDB's wire protocol: OP_MSG, whose document begins with the command and its collection.
'use strict';

const opMessage = 2013;
const documentStart = 21;
const [string, document, array, binary] = [2, 3, 4, 5];
/** The bytes of each type of BSON value that has a fixed size. */
const fixedSizes = new Map([[1, 8], [7, 12], [8, 1], [9, 8], [10, 0], [16, 4], [17, 8], [18, 8], [19, 16]]);
const maxFields = 32;

/**
 * The first fields of a document, each with its type and where its value is.
 * @param {Buffer} chunk
 * @param {number} start
 */
function fieldsOf(chunk, start) {
  /** @type {Map<string, { type: number, at: number }>} */
  const fields = new Map();
  for (let at = start + 4; chunk[at] > 0 && fields.size < maxFields; ) {
    const [type, value] = [chunk[at], chunk.indexOf(0, at) + 1];
    if (value === 0 || value + 4 > chunk.length) break;
    fields.set(chunk.toString('utf8', at + 1, value - 1), { type, at: value });
    const header = type === string ? 4 : type === binary ? 5 : 0;
    const size = fixedSizes.get(type) ?? ([string, document, array, binary].includes(type) ? header + chunk.readUInt32LE(value) : Infinity);
    at = value + size;
  }
  return fields;
}

/** @type {import('../sockets.cjs').Protocol} */
module.exports = {
  read(chunk) {
    if (typeof chunk === 'string' || chunk.length <= documentStart || chunk.readUInt32LE(12) !== opMessage || chunk[documentStart - 1] !== 0) return [];
    const fields = fieldsOf(chunk, documentStart);
    const [command = 'command'] = fields.keys();
    const target = fields.get(command === 'getMore' ? 'collection' : command);
    const collection = target?.type === string ? chunk.toString('utf8', target.at + 4, target.at + 3 + chunk.readUInt32LE(target.at)) : '';
    const filter = fields.get('filter');
    const operation = command === 'find' && fields.has('singleBatch') ? 'findOne' : command;
    const shape = filter?.type === document ? [...fieldsOf(chunk, filter.at).keys()].join() : '';
    return [{ name: `${operation} ${collection}`.trim(), protocol: 'mongodb', shape }];
  },
};
