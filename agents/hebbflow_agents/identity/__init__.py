"""An identity that outlives the model: commitments, the relationship, the gate and the assembler."""
