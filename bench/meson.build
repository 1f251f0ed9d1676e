executable('sheaf-generate', 'generate.cpp', dependencies: core)
executable('sheaf-planner', 'planner.cpp', dependencies: client)
executable(
  'sheaf-in-process',
  'in_process.cpp',
  dependencies: [sheaf_dep, dependency('fmt'), dependency('libmongoc-1.0', include_type: 'system')],
)
