"""Libraries that are written for NumPy's arrays, given ndfuse's."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.integrate
import scipy.interpolate
import scipy.linalg
import scipy.ndimage
import scipy.optimize
import scipy.signal
import scipy.sparse
import scipy.sparse.linalg
import scipy.spatial
import scipy.special
import scipy.stats
import sklearn.linear_model
import sklearn.metrics
import sklearn.model_selection
from matplotlib import cbook
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

import ndfuse as nd
import ndfuse.dask
import ndfuse.numpy as xp
from support import sample

LIKE_NUMPY = True
LIBRARIES = {"da": da, "pd": pd, "scipy": scipy, "sklearn": sklearn, "cbook": cbook, "Image": Image}

# x is 20 by 20, and v has 20 elements.
JOBS = """
    scipy.sparse.csr_array(x) @ v
    scipy.sparse.csr_matrix(x) * v
    scipy.sparse.csc_array(x).dot(x)
    v @ scipy.sparse.csr_array(x)
    x @ scipy.sparse.coo_array(x)
    scipy.sparse.coo_array((v, (np.arange(20), np.arange(20)))).toarray()
    scipy.sparse.diags_array([v, v[1:]], offsets=[0, 1]).toarray()
    scipy.sparse.linalg.spsolve(scipy.sparse.csc_array(x), v)
    scipy.sparse.linalg.cg(scipy.sparse.csr_array(x @ x.T + 900 * np.eye(20)), v, rtol=1e-12)[0]
    scipy.linalg.lu_solve(scipy.linalg.lu_factor(x), v)
    scipy.optimize.minimize(lambda p: np.sum((p - v) ** 2), v * 0, jac=lambda p: 2 * (p - v)).x
    scipy.optimize.minimize(lambda p: (p @ p, 2 * p + 0 * v), v, jac=True, bounds=[(1, 2)] * 20).x
    scipy.optimize.minimize(lambda p: (p @ p + p @ v, 2 * p + v), v, jac=True, method="SLSQP").x
    scipy.optimize.curve_fit(lambda t, a, b: a * np.sin(t) + b, v, 2 * np.sin(v) + 1)[0]
    scipy.optimize.brentq(lambda t: np.exp(t) - 2, 0, 1)
    scipy.integrate.solve_ivp(lambda t, y: np.array([y[1], -y[0]]), (0, 1), v[:2]).y
    scipy.integrate.quad(lambda t: np.exp(-t * t), 0, v.max())[0]
    scipy.interpolate.CubicSpline(np.sort(v), v)(x)
    scipy.signal.convolve2d(x, x[:3, :3]), scipy.ndimage.gaussian_filter(x, 1)[0, 0]
    scipy.special.gamma(v) + scipy.stats.norm.pdf(v)
    scipy.stats.norm.rvs(size=3, random_state=np.random.default_rng(0))
    scipy.spatial.KDTree(x).query(v)[0]
    sklearn.linear_model.Ridge().fit(x, v).predict(x)
    pd.DataFrame(x).describe().to_numpy()
    pd.DataFrame({"a": v, "b": v > 0}).groupby("b").sum().to_numpy()
    (pd.Series(v) * v + v * pd.Series(v)).to_numpy()
    pd.Series(v, index=np.arange(20))[v > 0].to_numpy()
    pd.DataFrame(x).iloc[np.argsort(v), np.argmax(v)].to_numpy()
    pd.DataFrame(x).iloc[v > 0], pd.DataFrame(x).index[v > 0], pd.DataFrame(x).loc[v < 0, 2]
    pd.DataFrame(x).columns[np.argmax(v)], pd.Series([np.argmax(v), np.sum(v > 0)])
    pd.DataFrame(x).groupby(v > 0).mean(), pd.DataFrame(x) + x, pd.Series(v).where(v > 0, v * 2)
    pd.DataFrame(x).set_index(v).index, pd.unique(v.round()), pd.factorize(v.round())[0]
    pd.DataFrame(x).merge(pd.DataFrame(v), left_on=v, right_on=0)
    pd.DataFrame(x[:0]).shape, pd.DataFrame(x[:0]).dtypes == "float64"
    pd.to_numeric(np.arange(20), downcast="integer"), pd.cut(v, 3).codes, pd.Series(v).isin(v[:3])
    pd.DataFrame(x).pivot_table(2, index=np.arange(20) % 2)
    np.stack(pd.Series(list(x))), np.concatenate(pd.Series(list(x)))
    (np.arange(3) * pd.Timedelta("1D")).astype("timedelta64[D]").astype(int), v == object()
    scipy.optimize.curve_fit(lambda t, a: a * t**5, np.arange(3) * 10_000, [0, 2e20, 64e20])[0]
    scipy.sparse.csr_matrix(x).todense() * x, scipy.sparse.csr_array(x) == x
    scipy.sparse.csr_array(x) + x, scipy.signal.find_peaks(v, height=v * 0)[0]
    (scipy.ndimage.binary_dilation(v > 3, output=(out := v > 99)), out)[1]
    sklearn.metrics.roc_curve(np.arange(20) % 2, v)
    sklearn.utils.as_float_array(v.astype("float32"))
    np.exp(pd.Series(v)).to_numpy() + np.mean(pd.Series(v))
    Image.fromarray((x * 9 + 99).astype(np.uint8)).rotate(90)
    np.array(Image.fromarray(np.stack([x.T * 9 + 99] * 3, axis=-1).astype("uint8")))
    [box["med"] for box in cbook.boxplot_stats(x)]
    da.percentile(da.from_array(v, 5, asarray=False), [50]).compute()
    da.unique(da.from_array(v.round(), 5, asarray=False)).compute()
    da.histogram(da.from_array(v, 5, asarray=False), 3, range=(-9, 9))[0].compute()
    da.topk(da.from_array(x, 5, asarray=False), 2).compute()
    da.from_array(x, 5, asarray=False).argmax(axis=0).compute()
    da.cov(da.from_array(x, 5, asarray=False)).compute()
    da.from_array(x, 5, asarray=False).map_overlap(lambda b: b * 2, 1, boundary="reflect").compute()
""".strip().split("\n    ")


@pytest.mark.parametrize("job", JOBS)
def test_a_job_gives_what_it_does_on_numpys_arrays(job):
    arrays = {"x": sample((20, 20)), "v": sample(20, seed=1)}
    theirs = eval(job, LIBRARIES | arrays | {"np": np})
    ours = eval(job, LIBRARIES | {name: nd.asarray(x) for name, x in arrays.items()} | {"np": xp})
    for mine, other in zip(*(x if type(x) is tuple else [x] for x in (ours, theirs)), strict=True):
        np.testing.assert_allclose(np.asarray(mine), np.asarray(other), 1e-7, 1e-9, strict=True)


@pytest.mark.parametrize("columns", ["ff", "fi", "ii", "gg"])
@pytest.mark.parametrize(
    "statement",
    [
        "frame[0] = v",
        "frame.loc[:, 0] = v",
        "frame.iloc[:, 1] = v.round()",
        "frame.iloc[np.arange(2), [0, 1]] = 0",
        "frame[v > 0] = 0",
        "frame.loc[:, [0, 1]] = np.stack([v, -v], axis=1)",
        "frame.loc[v > 0, 1] = v[v > 0].round()",
        "frame.loc[v > 0, 0] = v[v > 0]",
        "frame.iloc[:3, 1] = np.argsort(v)[:3]",
        "column = frame[0].copy(); column[v > 0] = v[v > 0]; frame[0] = column",
    ],
)
def test_writes_to_a_frame_do_what_numpys_arrays_would(statement, columns):
    def outcome(module, v):
        kinds = [{"f": "float64", "g": "float32", "i": "int8"}[each] for each in columns]
        frame = pd.DataFrame({i: np.ones(20, kind) for i, kind in enumerate(kinds)})
        try:
            exec(statement, {"np": module, "frame": frame, "v": v})
        except TypeError as error:  # pandas refuses to lose precision.
            return str(error)[:13]
        return frame.to_dict(), list(frame.dtypes)

    assert outcome(xp, nd.asarray(sample(20))) == outcome(np, sample(20))


@pytest.mark.parametrize(
    "expression",
    [
        "pd.Series(v)",
        "pd.Series(v, dtype=float)",
        "pd.Series(v, copy=False)",
        "pd.Series(range(20), index=v)",
        "pd.Index(v)",
        "pd.array(v)",
        "pd.DataFrame(v)",
        "pd.DataFrame({'a': v})",
        "pd.DataFrame(index=range(20)).assign(a=v)",
        "pd.DataFrame(index=range(20)).set_index(v).index",
    ],
)
def test_pandas_copies_an_array_where_it_would_copy_numpys(expression):
    def after_a_write(v):
        made = eval(expression, {"pd": pd, "v": v})
        v[:] = 7
        return repr(made)

    assert after_a_write(nd.asarray(sample(20))) == after_a_write(sample(20))


def test_pandas_pickles_arrays(tmp_path):
    pd.Series(list(nd.eye(2))).to_pickle(tmp_path / "rows")
    np.testing.assert_array_equal(np.stack(pd.read_pickle(tmp_path / "rows")), np.eye(2))


@pytest.mark.parametrize("name", ["GridSearchCV", "RandomizedSearchCV"])
def test_a_search_takes_its_values_from_an_array(name):
    def scores(module):
        search = getattr(sklearn.model_selection, name)
        found = search(sklearn.linear_model.Ridge(), {"alpha": module.logspace(-2, 2, 10)}, cv=2)
        return sorted(found.fit(sample((20, 3)), sample(20)).cv_results_["mean_test_score"])

    np.testing.assert_allclose(scores(xp), scores(np))


@pytest.mark.parametrize(
    "plot",
    [
        "axes.plot(v, x[:, :3])",
        "axes.scatter(v, v * v, c=v, s=abs(v))",
        "axes.imshow(x, extent=(v.min(), v.max(), 0, 9))",
        "axes.contourf(*np.meshgrid(np.arange(20), np.arange(20)), x)",
        "axes.hist(x[:, :2], bins=np.linspace(-9, 9, 5))",
        "axes.bar(np.arange(20), v, yerr=abs(v) / 9)",
        "axes.boxplot(x[:, :3])",
        "axes.quiver(x, x.T)",
    ],
)
def test_a_plot_has_the_same_pixels(plot):
    def pixels(module):
        canvas = FigureCanvasAgg(Figure((2, 2)))
        x, v = module.array(sample((20, 20))), module.array(sample(20))
        eval(plot, {"axes": canvas.figure.subplots(), "np": module, "x": x, "v": v})
        canvas.draw()
        return np.asarray(canvas.buffer_rgba())

    np.testing.assert_array_equal(pixels(xp), pixels(np))


@pytest.mark.parametrize("testing", [np.testing, xp.testing], ids=["numpy", "ndfuse.numpy"])
@pytest.mark.parametrize(
    "name", ["allclose", "almost_equal", "array_almost_equal", "array_equal", "equal"]
)
def test_numpys_assertions_pass_and_fail(testing, name):
    assertion, x = getattr(testing, f"assert_{name}"), nd.asarray([1, np.nan, 3])
    for same, other in ((x, x + 1), (x[0], x[2])):
        assertion(same, same * 1)
        with pytest.raises(AssertionError):
            assertion(same, other)
