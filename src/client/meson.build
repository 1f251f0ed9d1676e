# It is loaded on first use, so the build takes only its headers.
mongoc = dependency('libmongoc-1.0', include_type: 'system').partial_dependency(compile_args: true)
client_dependencies = [core, mongoc]
client = declare_dependency(
  link_with: static_library(
    'sheaf-client',
    files('client.cpp', 'remote_client.cpp'),
    dependencies: client_dependencies,
  ),
  dependencies: core,
)
