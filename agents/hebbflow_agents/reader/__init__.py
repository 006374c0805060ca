"""The reader: from an encoder's states for a turn to a typed reading. It knows no words of any language.

`clauses` cuts the text, `network` scores each clause, and `statements` decides what the scores come to.
"""
