"""The seeds of the fuzzers in fuzz/, and the replay of those and of inputs that once failed."""
