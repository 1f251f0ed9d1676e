test_programs += {'name': 'base', 'sources': files('base_test.cpp')}
