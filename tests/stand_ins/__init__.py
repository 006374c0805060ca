"""Stand-ins for servers that cannot be installed where the tests run."""
