"""The data that users have.

`rows` turns any source into plain rows, whatever they mean. A format is a module with `matches(row)`, which recognises
its rows, and `convert(row, context)`, which yields dictionaries for `parse_record` to check. `registry` lists them.
"""
