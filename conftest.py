from importlib.util import find_spec

# Collecting these imports torch, which only the `deep` extra installs.
collect_ignore = [] if find_spec("torch") else ["src/unshift/deep"]
