"""MDLDiscretizer.fit on one thread, beside Orange and Weka where they are installed.

Orange needs `Orange3`; Weka needs `jpype1`, Java, and the path of weka.jar in WEKA_JAR. The peers
get their own table types, built beforehand, and are timed on finding the cuts alone.
"""

import os
from functools import partial
from importlib.util import find_spec

import numpy as np

from skfacesel import MDLDiscretizer
from tests.benchmarks.harness import peak_megabytes, print_table, race, timed
from tests.benchmarks.pubfig import pubfig_features


def ours(X, y, n_jobs=None, **fit_params):
    return lambda: MDLDiscretizer(n_jobs=n_jobs).fit(X, y, **fit_params).cut_points_


def orange(X, y):
    from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
    from Orange.preprocess.discretize import EntropyMDL

    features = [ContinuousVariable(f"x{column}") for column in range(X.shape[1])]
    target = DiscreteVariable("y", [str(label) for label in range(y.max() + 1)])
    table = Table.from_numpy(Domain(features, target), np.asfortranarray(X, dtype=float), y)
    method = EntropyMDL()
    return lambda: [method(table, feature).compute_value.points for feature in features]


def weka(X, y):
    import jpype

    if not jpype.isJVMStarted():
        jpype.startJVM(classpath=[os.environ["WEKA_JAR"]])
    core, ArrayList = jpype.JPackage("weka").core, jpype.JClass("java.util.ArrayList")
    attributes = [core.Attribute(f"x{column}") for column in range(X.shape[1])]
    attributes.append(core.Attribute("y", ArrayList([str(label) for label in range(y.max() + 1)])))
    table = core.Instances("table", ArrayList(attributes), len(X))
    table.setClassIndex(X.shape[1])
    for row in np.column_stack([X, y]).astype(float):
        table.add(core.DenseInstance(1.0, jpype.JDouble[:](row)))
    method = jpype.JClass("weka.filters.supervised.attribute.Discretize")()
    method.setInputFormat(table)
    for row in table:
        method.input(row)
    # The public way to get the cuts would also transform the table.
    calculate = method.getClass().getDeclaredMethod("calculateCutPoints")
    calculate.setAccessible(True)

    def fit():
        calculate.invoke(method)
        return (method.getCutPoints(column) or [] for column in range(X.shape[1]))

    return fit


def shifted_normals(n_rows, n_columns, n_classes, shift):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=n_rows)
    X = rng.standard_normal((n_rows, n_columns), dtype=np.float32)
    X += shift * rng.standard_normal((n_classes, n_columns), dtype=np.float32)[y]
    return X, y


def race_peers(name, X, y):
    fits = {"ours": ours(X, y)}
    if find_spec("Orange"):
        fits["Orange"] = orange(X, y)
    if "WEKA_JAR" in os.environ:
        fits["Weka"] = weka(X, y)
    # The first round gives the cuts and warms up Java. Only quick contenders run again.
    cuts, seconds = {}, {}
    for peer, fit in fits.items():
        found, seconds[peer] = timed(fit)
        cuts[peer] = [list(column) for column in found]
    seconds |= race({peer: fit for peer, fit in fits.items() if seconds[peer] < 5}, rounds=3)
    for peer in fits:
        same = sum(
            len(theirs) == len(mine) and np.allclose(theirs, mine, rtol=1e-12, atol=0)
            for theirs, mine in zip(cuts[peer], cuts["ours"], strict=True)
        )
        yield name, peer, f"{seconds[peer]:.3f}", f"{seconds[peer] / seconds['ours']:.1f}", same


def other_shapes(X, y):
    wide = partial(shifted_normals, shift=0.1)
    holes = np.where(np.random.default_rng(0).random(X.shape) < 0.01, np.nan, X)
    yield "PubFig05, 2 threads", ours(X, y, n_jobs=2)
    yield "PubFig05 as float64", ours(X.astype(float), y)
    yield "PubFig05, 1% missing", ours(holes, y)
    yield "PubFig05, weighted", ours(X, y, sample_weight=np.linspace(0.5, 1.5, len(y)))
    yield "140 x 25,600, 2 classes", ours(*wide(140, 25_600, 2))
    yield "4,500 x 25,600, 5 classes", ours(*wide(4500, 25_600, 5))
    yield "450 x 25,600, 83 classes", ours(*wide(450, 25_600, 83))
    yield "1,000,000 x 20, 5 classes", ours(*shifted_normals(1_000_000, 20, 5, shift=1))
    yield "150 x 4, 3 classes", ours(*shifted_normals(150, 4, 3, shift=2))


def main():
    X, names = pubfig_features("pubfig05")
    rows = np.random.default_rng(0).permutation(len(X))[:450]
    X, y = X[rows], np.unique(names[rows], return_inverse=True)[1]
    tables = {
        "PubFig05, 450 x 25,600": (X, y),
        "100,000 x 20": shifted_normals(100_000, 20, 5, shift=1),
    }
    print_table(
        ["Table", "Library", "Seconds", "Times ours", "Features with our cuts"],
        (row for name, table in tables.items() for row in race_peers(name, *table)),
    )
    print_table(
        ["Table", "Seconds", "Peak MB"],
        (
            (name, f"{timed(fit)[1]:.3f}", f"{peak_megabytes(fit):.0f}")
            for name, fit in other_shapes(X, y)
        ),
    )


if __name__ == "__main__":
    main()
