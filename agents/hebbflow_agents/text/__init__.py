"""What can be read off one text alone: its terms, passages, dates and cost in tokens.

All of it runs on every turn, so each function is linear in the length of its text.
"""
