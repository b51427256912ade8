"""What runs every analysis: its parameters, inputs, work, outputs and result. It names no analysis."""
