test_programs += {'name': 'index', 'sources': files('coverage_test.cpp', 'skipping_test.cpp', 'text_test.cpp')}
