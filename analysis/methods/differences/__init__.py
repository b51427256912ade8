"""What differs between two groups of samples, with replicates or one against one."""
