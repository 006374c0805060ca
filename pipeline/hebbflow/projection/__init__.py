"""From the journal to the stores: load the rows that a batch touches, fold it, and commit."""
