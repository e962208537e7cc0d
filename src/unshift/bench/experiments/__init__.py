"""One file is one experiment, named as the file is, with hyphens.

The first line of its docstring is its summary. Its `run(*, option=default)` yields a `Table` to start each
table, a dict for each row, and a string for each note. It prints nothing, and wraps its long loops in
`core.progress.track`. The options are those of `unshift bench` that apply to it.
"""
