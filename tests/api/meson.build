test_programs += {'name': 'api', 'sources': files('library_test.cpp'), 'dependencies': [sheaf_dep]}
