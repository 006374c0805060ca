"""The I/O of identity: pins, commitments, the relationship, the gate, the assembler and chat."""
