core_sources += files(
  'arena.cpp',
  'clock.cpp',
  'code.cpp',
  'error.cpp',
  'interrupt.cpp',
  'worker_pool.cpp',
)
core_dependencies += [dependency('fmt'), dependency('threads'), dependency('libxxhash')]
