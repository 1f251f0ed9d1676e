executable('sheaf-generate', 'generate.cpp', dependencies: core)
