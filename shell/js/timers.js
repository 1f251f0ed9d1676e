// `setTimeout` and `setInterval`. They fire between statements, while the shell waits for them.

const pending = new Map();
let lastId = 0;

const schedule = repeats => (callback, delay = 0, ...given) => {
  const due = native.elapsedMilliseconds() + Number(delay);
  pending.set(++lastId, { id: lastId, due, delay, repeats, fire: () => callback(...given) });
  return lastId;
};

const cancel = id => void pending.delete(id);

/** Waits for the earliest timer and fires it. Gives false if there is none. */
function runNextTimer() {
  if (pending.size === 0) return false;
  const timer = [...pending.values()].reduce((first, next) => next.due < first.due ? next : first);
  native.sleep(timer.due - native.elapsedMilliseconds());
  if (timer.repeats) timer.due = native.elapsedMilliseconds() + Number(timer.delay);
  else cancel(timer.id);
  timer.fire();
  return true;
}

Object.assign(exports, {
  cancelTimers: () => pending.clear(),
  runNextTimer,
  globals: {
    setTimeout: schedule(false),
    setInterval: schedule(true),
    clearTimeout: cancel,
    clearInterval: cancel,
  },
});
