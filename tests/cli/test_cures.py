import pickle

import pytest

from unshift.cli.cures import message
from unshift.errors import Cure, InputError


@pytest.mark.parametrize("cure", Cure, ids=lambda cure: cure.name)
def test_each_cure_is_worded_for_python_and_for_the_command(cure):
    error = pickle.loads(pickle.dumps(InputError("it is {wrong}", cure, ["a"])))  # as it comes from a worker
    assert str(error).startswith("it is {wrong}; ")
    assert message(error).startswith("it is {wrong}; ")
    assert message(error) != str(error)
    assert "--" not in str(error)
