// Reads the reply of `explain` into trees of operators, for `plan.js` and `plan_page.js` to draw.

const { inspect } = require('inspect.js');
const { IN_FULL } = require('output.js');
const { formatBytes, formatCount, oneLine } = require('text.js');

/** On one line, and with operators unquoted, as people write them. */
const inline = value =>
  inspect(value, IN_FULL).replace(/\n\s*/g, ' ').replace(/(?<=[{,] )'(\$\w+)'(?=: )/g, '$1');

function describeQuery({ pipeline, filter = {}, ...options }) {
  const calls = ['sort', 'skip', 'limit', 'hint'].filter(name => options[name] !== undefined)
    .map(name => `.${name}(${inline(options[name])})`);
  return (pipeline ? `aggregate(${inline(pipeline)})` : `find(${inline(filter)})`) + calls.join('');
}

function describeBounds({ indexBounds = {} }) {
  const isOpen = ranges => /^\[(MinKey, MaxKey|MaxKey, MinKey)\]$/.test(ranges);
  return Object.entries(indexBounds).filter(([, ranges]) => !isOpen(ranges))
    .map(([path, ranges]) => `${path} ${ranges.join(' ')}`).join(', ');
}

/** Each says one thing about a stage, or nothing. */
const NOTES = [
  describeBounds,
  ({ filter }) => filter && `filter ${inline(filter)}`,
  ({ sortPattern }) => sortPattern && `by ${inline(sortPattern)}`,
  ({ limitAmount }) => limitAmount && `first ${limitAmount}`,
  ({ skipAmount }) => skipAmount && `skip ${skipAmount}`,
  ({ transformBy }) => transformBy && inline(transformBy),
  ({ strategy }) => strategy && `strategy ${strategy}`,
  ({ mergedWalks }) => mergedWalks && `merges ${mergedWalks} walks in order`,
  ({ blockFilters, blocksTotal }) => blockFilters && `of ${formatCount(blocksTotal)} blocks, ` +
    blockFilters.map(one => `${one.indexName} leaves ${formatCount(one.blocksLeft)}`).join(', '),
  ({ blocksRead }) => blocksRead !== undefined && `blocks read: ${formatCount(blocksRead)}`,
];

/** A figure is undefined where the plan was not run. */
function operatorOf(stage, inputs) {
  const [name, specification] = stage.stage ? [stage.stage] : Object.entries(stage)[0];
  const figure = field => stage[field] === undefined ? undefined : Number(stage[field]);
  // A pipeline's stage shows what it was given, which these two would repeat.
  const { sortPattern, transformBy, ...rest } = stage;
  const notes = specification === undefined
    ? NOTES.map(note => note(stage))
    : [inline(specification), ...NOTES.map(note => note(rest))];
  return {
    name: oneLine(name),
    index: stage.indexName && oneLine(stage.indexName),
    notes: notes.filter(Boolean).map(oneLine),
    cost: figure('costEstimate'),
    estimatedRows: figure('cardinalityEstimate'),
    rows: figure('nReturned'),
    keys: figure('keysExamined'),
    documents: figure('docsExamined'),
    ownMicros: figure('ownTimeMicros'),
    totalMicros: figure('executionTimeMicros'),
    threads: figure('threads'),
    spilledBytes: figure('spilledBytes'),
    inputs,
  };
}

function treeOf(stage) {
  const inputs = stage.inputStages ?? (stage.inputStage ? [stage.inputStage] : []);
  return operatorOf(stage, inputs.map(treeOf));
}

/** An operator and all below it, from the top. */
const flatten = operator => [operator, ...operator.inputs.flatMap(flatten)];

const label = ({ name, index }) => index ? `${name} ${index}` : name;

function readPlan(explained) {
  const [first, ...rest] = explained.stages ?? [{ $cursor: explained }];
  const { queryPlanner = {}, executionStats } = first.$cursor ?? {};
  const source = first.$cursor
    ? treeOf(executionStats?.executionStages ?? queryPlanner.winningPlan)
    : operatorOf(first, []);
  const winner = rest.reduce((input, stage) => operatorOf(stage, [input]), source);
  const rivalRuns = executionStats?.allPlansExecution?.slice(1) ?? [];
  const total = figure =>
    flatten(winner).reduce((sum, operator) => sum + (operator[figure] ?? 0), 0);
  const { command = {} } = explained;
  return {
    namespace: oneLine(queryPlanner.namespace ?? command.aggregate ?? ''),
    query: describeQuery(command),
    planningMicros: Number(queryPlanner.planningTimeMicros ?? 0),
    winner,
    /** That of the part which the rejected plans are alternatives to. */
    cost: source.cost,
    hasRun: winner.rows !== undefined,
    keys: total('keys'),
    documents: total('documents'),
    rejected: (queryPlanner.rejectedPlans ?? [])
      .map((plan, position) => treeOf(rivalRuns[position]?.executionStages ?? plan)),
    unusedIndexes: (queryPlanner.unusedIndexes ?? [])
      .map(({ name, reason }) => ({ name: oneLine(name), reason: oneLine(reason) })),
  };
}

const formatSpill = bytes => bytes ? formatBytes(bytes) : '-';

Object.assign(exports, { flatten, formatSpill, inline, label, readPlan });
