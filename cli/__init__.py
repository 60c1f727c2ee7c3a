"""The command line: options, config, baselines and output formats."""

VERSION = "0.2.0"
