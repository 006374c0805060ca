"""Calling models over HTTP: any OpenAI-compatible endpoint."""
