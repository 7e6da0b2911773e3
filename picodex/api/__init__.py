"""The operations that Python, the commands and the web share. `picodex/__init__.pyi` lists the public ones."""
