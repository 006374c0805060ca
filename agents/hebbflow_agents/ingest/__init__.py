"""From public events, and from a platform's own, to journal records."""
