"""The retrieval agent: from a question and its candidates to a ranked, quoted context."""
