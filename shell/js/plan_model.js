// Reads the reply of `explain` into trees of operators, for `plan.js` and `plan_page.js` to draw.

const { inspect } = require('inspect.js');
const { formatBytes, formatCount, oneLine } = require('text.js');

const inline = value => inspect(value).replace(/\n\s*/g, ' ');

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
  ({ blocksRead, blocksTotal }) =>
    blocksTotal && `read ${formatCount(blocksRead)} of ${formatCount(blocksTotal)} blocks`,
];

/** A figure is undefined where the plan was not run. */
function operatorOf(stage, inputs) {
  const [name, specification] = stage.stage ? [stage.stage] : Object.entries(stage)[0];
  const figure = field => stage[field] === undefined ? undefined : Number(stage[field]);
  const notes = specification === undefined ? [] : [inline(specification)];
  return {
    name: oneLine(name),
    index: stage.indexName && oneLine(stage.indexName),
    notes: [...notes, ...NOTES.map(note => note(stage))].filter(Boolean).map(oneLine),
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
  const total = figure => flatten(winner).reduce((sum, operator) => sum + (operator[figure] ?? 0), 0);
  const { find, aggregate, filter = {}, pipeline } = explained.command ?? {};
  return {
    namespace: oneLine(queryPlanner.namespace ?? find ?? aggregate ?? ''),
    query: pipeline ? `aggregate(${inline(pipeline)})` : `find(${inline(filter)})`,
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
