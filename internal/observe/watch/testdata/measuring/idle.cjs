// A server that has next to nothing to do.
require('../drive.cjs').serve({ '/health': 4 }, () => '');
