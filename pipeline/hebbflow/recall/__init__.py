"""The I/O of the retrieval agent."""
