"""The command line: options, config, baselines and output formats."""
