"""What is decided. Every rule is a pure function: no I/O, no clock, no randomness, no drivers."""
