"""The 30 transitions.

Each is a function of the outgoing picture `a`, the incoming picture `b` and the progress `t`, from
0 to 1. `catalog` lists and describes them.
"""
