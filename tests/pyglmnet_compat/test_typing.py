"""What an editor or a type checker sees of the public functions."""

import inspect
import re
import textwrap
from pathlib import Path
from typing import get_type_hints

import pytest

import pyglmnet_compat
import pyleaps
from pyglmnet_compat import bigGlm, cv_gglasso, cv_glmnet, gglasso, glmnet, relax_glmnet
from pyglmnet_compat._inputs import keywords
from rcompat import data


@pytest.mark.parametrize(
    ("function", "forwarded", "target", "not_forwarded"),
    [
        (cv_glmnet, keywords.CvGlmnetArguments, glmnet, set()),
        (relax_glmnet, keywords.RelaxArguments, glmnet, set()),
        (bigGlm, keywords.BigGlmArguments, glmnet, {"lambda_", "relax", "maxp"}),
        (cv_gglasso, keywords.CvGglassoArguments, gglasso, set()),
    ],
)
def test_forwarded_arguments_match_the_target_signature(function, forwarded, target, not_forwarded):
    omitted = inspect.signature(function).parameters.keys() | not_forwarded
    expected = {name: hint for name, hint in get_type_hints(target).items() if name not in {*omitted, "return"}}
    assert get_type_hints(forwarded) == expected


@pytest.mark.parametrize("name", ["regsubsets", "cv_regsubsets", "glmnet", "cv_glmnet", "gglasso", "cv_gglasso"])
def test_every_public_attribute_of_a_fit_is_documented(name):
    """Internals must be private, so that tab completion does not offer them."""
    fit = getattr(pyleaps if "regsubsets" in name else pyglmnet_compat, name)("mpg ~ wt + hp", data=data("mtcars"))
    documented = {"call", "coef", "deviance", "plot", "predict", "summary", "text", "vcov"}
    documented.update(re.findall(r"\w+", " ".join(re.findall(r"^\w.*", inspect.getdoc(fit), re.MULTILINE)[2:])))
    documented.update(re.findall(r"`(\w+)`", inspect.getdoc(fit)))
    assert {attribute for attribute in dir(fit) if not attribute.startswith("_")} <= documented


def test_mypy_checks_generics_and_forwarded_arguments(tmp_path, monkeypatch):
    """Each `type: ignore` asserts its error, because an unused one is an error too."""
    api = pytest.importorskip("mypy.api")
    source = """
        from typing import assert_type

        from pyglmnet_compat import GlmnetFit, coef, cv_glmnet, predict
        from pyleaps import RegsubsetsSummary, regsubsets
        from rcompat import lm, summary

        cv = cv_glmnet([], [], alpha=0.5, family="binomial")
        assert_type(cv.glmnet_fit, GlmnetFit)
        assert_type(summary(regsubsets([], []), all_best=False), RegsubsetsSummary)
        assert_type(summary(lm("y ~ x", {})).r_squared, float)
        predict(cv, [], s="lambda.min", type="response")

        cv_glmnet([], [], alhpa=1)  # type: ignore[call-arg]
        cv_glmnet([], [], alpha="lasso")  # type: ignore[arg-type]
        predict(cv, [], tpye="response")  # type: ignore[call-arg]
        coef(cv.glmnet_fit, id=1)  # type: ignore[call-arg]
        summary(cv)  # type: ignore[arg-type]
    """
    (tmp_path / "script.py").write_text(textwrap.dedent(source))
    # Without site-packages, third-party libraries are untyped and mypy is several times faster.
    options = ["--config-file=", "--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent"]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MYPYPATH", str(Path(pyglmnet_compat.__file__).parents[1]))
    report, errors, status = api.run([*options, "--warn-unused-ignores", "script.py"])
    assert status == 0, report + errors
