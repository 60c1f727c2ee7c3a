"""MindSpore graph kernels."""
