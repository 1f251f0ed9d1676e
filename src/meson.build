source_includes = include_directories('.')

foreach layer : ['base', 'bson', 'storage', 'expr', 'index', 'catalog', 'query', 'ttl', 'commands']
  subdir(layer)
endforeach

core_library = static_library(
  'sheaf-core',
  core_sources,
  include_directories: source_includes,
  dependencies: core_dependencies,
  pic: true,
  override_options: library_options,
)
core = declare_dependency(
  link_with: core_library,
  include_directories: source_includes,
  dependencies: core_dependencies,
)

subdir('api')
if with_program
  foreach adapter : ['client', 'wire', 'transfer']
    subdir(adapter)
  endforeach
endif
