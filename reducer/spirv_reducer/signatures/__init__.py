"""From the output of a program to one line that tells its failure from others."""
