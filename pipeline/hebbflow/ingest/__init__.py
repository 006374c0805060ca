"""From topics, requests and files to signed records. All that needs a model or looks at text happens here."""
