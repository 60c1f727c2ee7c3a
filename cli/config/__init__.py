"""What a run is asked to do: flags and config files."""
