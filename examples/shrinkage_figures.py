"""Three figures of the effect of shrinkage, drawn from fits and saved as PNG files in the current directory."""

import matplotlib.pyplot as plt
import numpy as np

from pyglmnet_compat import glmnet
from pyleaps import regsubsets
from rcompat import coef, predict, rnorm, seq, set_seed, summary

# Columns as they are and a tight threshold, so that each fit is the textbook optimum.
PLAIN = {"standardize": False, "intercept": False, "thresh": 1e-16}


def draw_normal_matrix(rows, columns):
    return rnorm(rows * columns).reshape(rows, columns)


def plot_bias_and_variance(n=50, p=45, noise=4, repeats=200):
    """Refit ridge on fresh noise many times, and split its error on new rows into its two parts."""
    x, new_x, truth = draw_normal_matrix(n, p), draw_normal_matrix(500, p), rnorm(p)
    lambdas = 10 ** seq(3, -1.5, length_out=60)
    fits = (glmnet(x, x @ truth + rnorm(n, sd=noise), alpha=0, lambda_=lambdas) for _ in range(repeats))
    errors = np.array([predict(fit, new_x) - (new_x @ truth)[:, None] for fit in fits])  # repeats x rows x lambdas
    bias, variance = (errors.mean(axis=0) ** 2).mean(axis=0), errors.var(axis=0).mean(axis=0)
    total = bias + variance + noise**2

    figure, ax = plt.subplots(layout="constrained")
    ax.semilogx(lambdas, bias, label="squared bias")
    ax.semilogx(lambdas, variance, label="variance")
    ax.semilogx(lambdas, total, label="test error")
    ax.plot(lambdas[total.argmin()], total.min(), "kx")
    ax.axhline(noise**2, color="grey", linestyle="--", label="noise")
    ax.set(xlabel="lambda", ylabel="mean squared error", title="Ridge trades variance for bias")
    ax.legend()
    return figure


def apply_thresholding_rules(least_squares, penalty):
    """What each method makes of these least-squares coefficients, when x'x / n is the identity."""
    p = len(least_squares)
    n = 2 * p
    basis = np.sqrt(n) * np.linalg.qr(draw_normal_matrix(n, p + 1)).Q
    x, residual = basis[:, :p], basis[:, p]
    y = x @ least_squares + residual

    # The best subset lowers RSS / n + penalty^2 * size.
    subsets = regsubsets(x, y, nvmax=p, intercept=False)
    sizes = summary(subsets)
    chosen = coef(subsets, np.argmin(sizes.rss / n + penalty**2 * sizes.size) + 1)
    # glmnet divides ridge's lambda by the spread of y.
    ridge = glmnet(x, y, alpha=0, lambda_=penalty * np.sqrt(np.mean(y**2)), **PLAIN)
    lasso = glmnet(x, y, alpha=1, lambda_=penalty, **PLAIN)
    return {
        "Best subset": chosen.reindex(subsets.xnames, fill_value=0).to_numpy(),
        "Ridge": ridge.beta.toarray()[:, 0],
        "Lasso": lasso.beta.toarray()[:, 0],
    }


def plot_thresholding():
    least_squares = seq(-3, 3, length_out=36)
    figure, axes = plt.subplots(1, 3, figsize=(10, 4), sharey=True, layout="constrained")
    for ax, (name, estimates) in zip(axes, apply_thresholding_rules(least_squares, penalty=1).items(), strict=True):
        ax.axline((0, 0), slope=1, color="grey", linestyle="--", linewidth=1)
        ax.plot(least_squares, estimates, ".")
        ax.set(title=name, xlabel="least-squares coefficient", aspect="equal")
    axes[0].set_ylabel("estimate")
    return figure


def plot_constraint_regions(n=100):
    """Each estimate lies where an RSS contour first touches the region that its penalty allows."""
    x = draw_normal_matrix(n, 2) @ [[1, 0.5], [0, 0.9]]
    y = x @ [0.8, 2.4] + rnorm(n)
    best = np.linalg.lstsq(x, y)[0]
    plane = np.stack(np.meshgrid(seq(-2, 3.5, by=0.01), seq(-2, 5, by=0.01)), axis=-1)

    def compute_excess_rss(b):
        return np.einsum("...i,ij,...j", b - best, x.T @ x, b - best)

    figure, axes = plt.subplots(1, 2, figsize=(9, 6), sharey=True, layout="constrained")
    for ax, (name, alpha, lambda_, order) in zip(axes, [("Lasso", 1, 1.7, 1), ("Ridge", 0, 6, 2)], strict=True):
        estimate = coef(glmnet(x, y, alpha=alpha, lambda_=lambda_, **PLAIN), s=lambda_).to_numpy()[1:]
        budget = np.linalg.norm(estimate, order)
        ax.contourf(*plane.T, np.linalg.norm(plane, order, axis=-1).T, [0, budget], colors="lightblue")
        levels = compute_excess_rss(estimate) * np.array([0.1, 0.4, 1])
        ax.contour(*plane.T, compute_excess_rss(plane).T, levels, colors="firebrick")
        ax.axhline(0, color="grey", linewidth=0.5)
        ax.axvline(0, color="grey", linewidth=0.5)
        ax.plot(*best, "k+", label="least squares")
        ax.plot(*estimate, "ko", label=f"estimate ({estimate[0]:.2f}, {estimate[1]:.2f})")
        ax.set(title=name, xlabel="first coefficient", aspect="equal")
        ax.legend(loc="lower right")
    axes[0].set_ylabel("second coefficient")
    return figure


if __name__ == "__main__":
    set_seed(1)
    for draw in [plot_bias_and_variance, plot_thresholding, plot_constraint_regions]:
        draw().savefig(f"{draw.__name__}.png")
