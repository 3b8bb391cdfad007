// What outlives one attachment of the probe, so that the next uses it again and leaves nothing more
// behind. late.cjs gives its own object in place of this one.
'use strict';

/** @type {{ generation: number, marks: any[], storage?: import('node:async_hooks').AsyncLocalStorage<any> }} */
module.exports = { generation: 0, marks: [] };
