client_dependencies = [core, dependency('libmongoc-1.0', include_type: 'system')]
client = declare_dependency(
  link_with: static_library(
    'sheaf-client',
    files('client.cpp', 'remote_client.cpp'),
    dependencies: client_dependencies,
  ),
  dependencies: core,
)
