"""Python prefers the compiled module of this name, so this one runs only if that is missing.

It also gives the extension a place in the graph of imports, for tools that read source files alone.
"""

raise ImportError("nd64's extension module has not been built for this Python; install the package with pip")
