// The progress bar of an index build.

const { STANDARD_ERROR, formatCount } = require('text.js');

const BAR_WIDTH = 30;
const ERASE_LINE = '\r\x1B[K';

function describe({ done, total }) {
  const share = Math.min(Number(done) / Math.max(Number(total), 1), 1);
  const bar = '#'.repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '-');
  return `Indexing [${bar}] ${Math.floor(share * 100)}% of ${formatCount(total)}`;
}

/** Runs a `createIndexes` command, and gives its reply. */
exports.buildIndexes = (collection, command) => {
  const isThisBuild = operation =>
    operation.progress && operation.ns === collection.getFullName();
  let isDrawn = false;
  const draw = ({ inprog = [] }) => {
    const build = inprog.find(isThisBuild);
    if (build) native.write(STANDARD_ERROR, ERASE_LINE + describe(build.progress));
    isDrawn ||= Boolean(build);
  };
  const reply = collection._database._send(native.runWatched, command, draw);
  if (isDrawn) native.write(STANDARD_ERROR, ERASE_LINE);
  return reply;
};
