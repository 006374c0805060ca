"""The graph and the vector index. Both can be filled again from the journal."""
