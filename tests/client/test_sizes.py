"""Symbolic sizes in the client, and their evaluation."""

import random

import numpy
import pytest
import shaped
from shaped import tensors


def test_a_size_prints_compares_and_evaluates():
    size = shaped.Size("max((h + 31) // 32, w)")
    shape = shaped.Shape([size, 3])
    assert str(shape) == "[max((h + 31) // 32, w), 3]" and shape == (str(size), 3)
    assert size.symbols == {"h", "w"} and shape.as_list() == [None, 3]
    assert shape.evaluate({"h": 33}, w=numpy.int8(1)) == (2, 3)
    with pytest.raises(KeyError, match="symbol w"):
        size.evaluate(h=1)


def random_expression(chance, depth):
    if not depth:
        return chance.choice(["a", "b", "-a", "0", "1", "-3", "7"])
    form = chance.choice(
        ["({} + {})", "{} - {}", "{} * {}", "({} // {})", "{} % {}", "min({}, {})", "max({}, {})"]
        + ["broadcast({}, {})", "({} <= {})", "({} == 1 or {} != 0)", "({} > 0 and {} < 2)"]
    )
    return form.format(*(random_expression(chance, depth - 1) for _ in range(2)))


def test_evaluation_agrees_with_python():
    chance = random.Random(7)
    for _ in range(500):
        text, values = random_expression(chance, 3), {k: chance.randint(-4, 9) for k in "ab"}
        try:
            expected = eval(text, {"broadcast": lambda a, b: b if a == 1 else a}, values)
        except ZeroDivisionError:
            continue
        assert shaped.evaluate(text, values) == expected, text


@pytest.mark.parametrize("text", ["print(1)", "a.real", "9 ** 9", "'a' * 2", "[1]", "1 +", "1.5"])
def test_nothing_else_is_evaluated(text):
    with pytest.raises(ValueError, match="not an expression of sizes"):
        shaped.evaluate(text, a=1)


@pytest.mark.parametrize(
    "value, dtype",
    [
        (5, "int32"),
        ([2**40], "int64"),
        ([[1, 2.5], [3, 4]], "float32"),
        (True, "bool"),
        ([b"a", b""], "string"),
        ([[], []], "float32"),
        (numpy.arange(6, dtype=">u2").reshape(2, 3).T, "uint16"),
        (numpy.float16(1.5), "float16"),
    ],
)
def test_values_survive_the_round_trip(value, dtype):
    made = shaped.tensor(value)
    assert tensors.dtype_name(made.dtype) == dtype
    assert tensors.python_value(made) == numpy.asarray(value).tolist()


def test_a_short_list_repeats_its_last_value():
    shape = {"dim": [{"size": 3}]}
    for listed, expected in [([1, 2], [1, 2, 2]), ([], [0, 0, 0])]:
        made = shaped.messages.Tensor(dtype="DT_INT32", tensor_shape=shape, int_val=listed)
        assert tensors.python_value(made) == expected


@pytest.mark.parametrize("arguments", [([[1], 2],), (300, "uint8"), (1, "int7"), (1.5, "int32")])
def test_bad_values_are_refused(arguments):
    with pytest.raises(ValueError):
        shaped.tensor(*arguments)
