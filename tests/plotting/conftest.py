import pytest

matplotlib = pytest.importorskip("matplotlib")


@pytest.fixture(autouse=True)
def plt():
    from matplotlib import pyplot

    yield pyplot
    pyplot.close("all")
