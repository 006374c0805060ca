"""Sleep: what to distil, what to strengthen and what to let go. The outcomes are journalled, not applied."""
