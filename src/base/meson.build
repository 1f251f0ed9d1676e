core_sources += files(
  'arena.cpp',
  'clock.cpp',
  'code.cpp',
  'error.cpp',
  'file.cpp',
  'interrupt.cpp',
  'lazy_library.cpp',
  'random.cpp',
  'sorter.cpp',
  'worker_pool.cpp',
)
core_dependencies += [dependency('fmt'), dependency('threads'), dependency('libxxhash')]
