"""Rules for MindSpore operators: graph-kernel primitives and expanders."""
