"""Fitting the reader's heads and the ranker. The wheel ships what these write, and nothing else of them."""
