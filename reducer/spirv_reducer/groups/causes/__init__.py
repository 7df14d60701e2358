"""Finding what a reduced module's failure needs, by editing the module and checking it again."""
