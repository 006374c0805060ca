"""What a turn says, read by rules: facts, standing instructions, promises, role-play and feeling.

The rules know English only, and find nothing in other languages. Each looks for its cue words before it tries
a pattern, and reads only the two ends of a long turn.
"""
