"""The patterns that find facts. Each sees one asserted clause, in the form that `clauses` gives it."""
