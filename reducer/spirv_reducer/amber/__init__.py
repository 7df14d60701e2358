"""Reading and running tests in AmberScript. Importing its modules loads NumPy."""
