"""The use cases and the Python API. It wires the other packages together."""
